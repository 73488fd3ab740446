package claude

import (
	"errors"
	"fmt"

	"golang.org/x/sys/windows/registry"

	"github.com/skillroute/skillroute/internal/host/settings"
)

const policyKey = `SOFTWARE\Policies\ClaudeCode`

// readPolicyStore returns the settings that Group Policy has written to the registry.
func readPolicyStore() (layers settings.Layers, err error) {
	for _, hive := range []struct {
		name string
		key  registry.Key
	}{{"HKLM", registry.LOCAL_MACHINE}, {"HKCU", registry.CURRENT_USER}} {
		source := hive.name + `\` + policyKey
		text, err := readPolicyValue(hive.key)
		if errors.Is(err, registry.ErrNotExist) {
			continue
		} else if err != nil {
			return layers, fmt.Errorf("read %s: %w", source, err)
		}
		layer, err := parsePolicy(source, text)
		if err != nil {
			return layers, err
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

func readPolicyValue(hive registry.Key) (string, error) {
	key, err := registry.OpenKey(hive, policyKey, registry.QUERY_VALUE)
	if err != nil {
		return "", err
	}
	defer key.Close()
	text, _, err := key.GetStringValue("Settings")
	return text, err
}
