package collector

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
	"github.com/ingot/ingot/internal/text/textfile"
)

// CFN reads resources' metadata from Heat's CloudFormation API.
type CFN struct {
	URL string
	// HintFile names the server if URL is empty.
	HintFile             string
	Stack                string
	AccessKey, SecretKey string
	// Paths have the form Resource.Field[.key...].
	Paths   []string
	CAFile  string
	Timeout time.Duration
}

// Fetch merges the top-level keys of what the paths lead to.
func (c *CFN) Fetch(ctx context.Context, _ []Entry, _ *Memory) ([]Entry, error) {
	if err := required("access_key_id", c.AccessKey, "secret_access_key", c.SecretKey, "path", strings.Join(c.Paths, "")); err != nil {
		return nil, err
	}
	server, err := c.server()
	if err != nil {
		return nil, err
	}
	client, err := webclient.New(webclient.Options{Timeout: c.Timeout, CAFile: c.CAFile})
	if err != nil {
		return nil, err
	}
	merged := pyjson.NewObject()
	for _, path := range c.Paths {
		document, err := c.fetchPath(ctx, client, *server, strings.Split(path, "."))
		if err != nil {
			return nil, fmt.Errorf("path %s: %w", path, err)
		}
		merged = pyjson.Update(merged, document)
	}
	return whole("cfn", merged, nil)
}

func (c *CFN) server() (*url.URL, error) {
	if c.URL != "" {
		return url.Parse(c.URL)
	}
	hint, err := textfile.Read(c.HintFile)
	if err != nil {
		return nil, fmt.Errorf("metadata_url is not set, and there is no hint: %w", err)
	}
	return url.Parse(strings.TrimSpace(string(hint)) + "/v1/")
}

func (c *CFN) fetchPath(ctx context.Context, client *http.Client, server url.URL, path []string) (document pyjson.Value, err error) {
	if len(path) < 2 {
		return document, fmt.Errorf("expected a resource and a field, such as %s.Metadata", path[0])
	}
	server.RawQuery = c.signedQuery(server, path[0])
	reply, err := webclient.Do(ctx, client, http.MethodGet, server.String(), http.Header{"Content-Type": {"application/json"}}, nil)
	if err != nil {
		return document, err
	}
	if document, err = resourceField(reply.Body, path[1]); err != nil {
		return document, err
	}
	if document = document.Get(path[2:]...); document.Kind() != pyjson.Object {
		return document, fmt.Errorf("it leads to a JSON %s, not an object", document.Kind())
	}
	return document, nil
}

// signedQuery signs a request by AWS Signature Version 2.
func (c *CFN) signedQuery(server url.URL, resource string) string {
	query := strings.ReplaceAll(url.Values{
		"Action":            {"DescribeStackResource"},
		"StackName":         {c.Stack},
		"LogicalResourceId": {resource},
		"AWSAccessKeyId":    {c.AccessKey},
		"SignatureVersion":  {"2"},
		"SignatureMethod":   {"HmacSHA256"},
	}.Encode(), "+", "%20")
	mac := hmac.New(sha256.New, []byte(c.SecretKey))
	mac.Write([]byte(strings.Join([]string{http.MethodGet, server.Host, server.EscapedPath(), query}, "\n")))
	return query + "&Signature=" + url.QueryEscape(base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

// resourceField returns the JSON in one field of a DescribeStackResource reply.
func resourceField(reply []byte, name string) (pyjson.Value, error) {
	var response struct {
		Detail struct {
			Fields []struct {
				XMLName xml.Name
				Text    string `xml:",chardata"`
			} `xml:",any"`
		} `xml:"DescribeStackResourceResult>StackResourceDetail"`
	}
	if err := xml.Unmarshal(reply, &response); err != nil {
		return pyjson.Value{}, fmt.Errorf("the reply is not XML: %w", err)
	}
	for _, field := range response.Detail.Fields {
		if field.XMLName.Local == name {
			return pyjson.Parse([]byte(field.Text))
		}
	}
	return pyjson.Value{}, fmt.Errorf("the reply has no field %s", name)
}
