package userdirs

import "testing"

func TestDirectories(t *testing.T) {
	usual := [3]string{"/h/.config/skillroute", "/h/.local/state/skillroute", "/h/.cache/skillroute"}
	for _, c := range []struct {
		home, xdg, override string
		expected            [3]string
	}{
		{"/h", "", "", usual},
		{"/h", "~/.config", "", usual}, // as in a Dockerfile or a systemd unit, where no shell expands it
		{"/h", "/x", "", [3]string{"/x/skillroute", "/x/skillroute", "/x/skillroute"}},
		{"/h", "/x", "~/own", [3]string{"/h/own", "/h/own/state", "/h/own/cache"}},
		{"", "", "", [3]string{}},
		{".", "", "", [3]string{}}, // the working directory may be an untrusted repository
	} {
		t.Setenv("HOME", c.home)
		t.Setenv("SKILLROUTE_HOME", c.override)
		for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
			t.Setenv(name, c.xdg)
		}
		if actual := [3]string{Config(), State(), Cache()}; actual != c.expected {
			t.Errorf("%v gives %q", c, actual)
		}
	}
}
