package elementtest

import (
	"encoding/xml"
	"fmt"
	"time"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	elapsed  time.Duration
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

// JUnit returns a report with a suite for each element.
func JUnit(results []Result) ([]byte, error) {
	var report struct {
		XMLName xml.Name      `xml:"testsuites"`
		Suites  []*junitSuite `xml:"testsuite"`
	}
	suites := map[string]*junitSuite{}
	for _, result := range results {
		suite := suites[result.Element]
		if suite == nil {
			suite = &junitSuite{Name: result.Element}
			suites[result.Element], report.Suites = suite, append(report.Suites, suite)
		}
		c := junitCase{Class: result.Element, Name: result.Name, Time: seconds(result.Elapsed), Output: result.Log}
		if result.Failure != nil {
			c.Failure = &junitFailure{Message: result.Failure.Error(), Text: result.LastLines()}
			suite.Failures++
		}
		suite.elapsed += result.Elapsed
		suite.Tests, suite.Time, suite.Cases = suite.Tests+1, seconds(suite.elapsed), append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}
