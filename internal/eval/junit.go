package eval

import (
	"encoding/xml"
	"io"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// WriteJUnit writes a suite for each file, named by display. A failure that the baseline lists counts as skipped.
func WriteJUnit(out io.Writer, outcomes []Outcome, display func(path string) string) error {
	var report struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	suites := map[string]*junitSuite{}
	for _, o := range outcomes {
		suite := suites[o.File]
		if suite == nil {
			suite = &junitSuite{Name: display(o.File)}
			suites[o.File] = suite
			report.Suites = append(report.Suites, suite)
		}
		c := junitCase{Name: o.Query, Class: o.FormatExpected(), File: suite.Name, Line: o.Line}
		for _, counts := range []*junitCounts{&report.junitCounts, &suite.junitCounts} {
			counts.Tests++
			if o.InBaseline {
				counts.Skipped = counts.Skipped + 1
				c.Skipped = &junitMessage{"in the baseline: " + o.DescribeFailure()}
			} else if !o.Passed {
				counts.Failures = counts.Failures + 1
				c.Failure = &junitMessage{o.DescribeFailure()}
			}
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(out, xml.Header+string(text)+"\n")
	}
	return err
}
