package dnfrepo

import (
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/read/unpack"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Index is the state of a repository. No signature is checked.
type Index struct {
	// Digest is the SHA-256 of the current repomd.xml.
	Digest string
	// mirrors are URLs of that file.
	mirrors []string
}

// mostMirrors is how many are tried before a repository counts as unreachable.
const mostMirrors = 3

// FetchIndex asks for the state of the repository with this [Repo.URL].
func FetchIndex(ctx context.Context, client *asimage.Client, address string) (*Index, error) {
	client.Header = map[string]string{"Cache-Control": "max-age=0", "User-Agent": "libdnf"}
	content, err := client.Bytes(ctx, address)
	if err != nil {
		return nil, err
	}
	var document struct {
		XMLName xml.Name
		Hashes  []struct {
			Type  string `xml:"type,attr"`
			Value string `xml:",chardata"`
		} `xml:"files>file>verification>hash"`
		URLs []string `xml:"files>file>resources>url"`
	}
	_ = xml.Unmarshal(content, &document) // A list of mirrors is no XML.
	index := &Index{}
	switch document.XMLName.Local {
	case "repomd":
		return &Index{Digest(content), []string{address}}, nil
	case "metalink":
		index.addMirrors(document.URLs...)
		for _, hash := range document.Hashes {
			if hash.Type == "sha256" {
				index.Digest = strings.TrimSpace(hash.Value)
				return index, nil
			}
		}
	default:
		for _, line := range textfile.Lines(content) {
			index.addMirrors(repomdIn(line.Text))
		}
	}
	_, content, err = index.repomd(ctx, client)
	index.Digest = Digest(content)
	return index, err
}

// Digest identifies a repomd.xml.
func Digest(repomd []byte) string { return fmt.Sprintf("%x", sha256.Sum256(repomd)) }

func (i *Index) addMirrors(addresses ...string) {
	for _, address := range addresses {
		if address = strings.TrimSpace(address); strings.HasPrefix(address, "http") && len(i.mirrors) < mostMirrors {
			i.mirrors = append(i.mirrors, address)
		}
	}
}

// repomd returns the folder of the first mirror that answers, and its repomd.xml.
func (i *Index) repomd(ctx context.Context, client *asimage.Client) (base string, content []byte, err error) {
	err = errors.New("the answer is neither a repomd.xml nor a list of mirrors")
	for _, address := range i.mirrors {
		if content, err = client.Bytes(ctx, address); err == nil {
			return strings.TrimSuffix(address, repomdPath), content, nil
		}
	}
	return "", nil, err
}

// Package is one that a repository offers.
type Package struct {
	Name    string `xml:"name"`
	Arch    string `xml:"arch"`
	Version struct {
		Epoch   string `xml:"epoch,attr"`
		Version string `xml:"ver,attr"`
		Release string `xml:"rel,attr"`
	} `xml:"version"`
}

// EVR returns [EPOCH:]VERSION-RELEASE.
func (p Package) EVR() string {
	version := p.Version.Version + "-" + p.Version.Release
	if p.Version.Epoch == "" || p.Version.Epoch == "0" {
		return version
	}
	return p.Version.Epoch + ":" + version
}

// Fetch visits the repository's packages.
func (i *Index) Fetch(ctx context.Context, client *asimage.Client, visit func(Package)) error {
	base, content, err := i.repomd(ctx, client)
	if err != nil {
		return err
	}
	var repomd struct {
		Data []struct {
			Type     string `xml:"type,attr"`
			Location struct {
				Href string `xml:"href,attr"`
			} `xml:"location"`
		} `xml:"data"`
	}
	if err := xml.Unmarshal(content, &repomd); err != nil {
		return fmt.Errorf("repomd.xml: %w", err)
	}
	for _, data := range repomd.Data {
		if data.Type == "primary" {
			return client.Read(ctx, base+data.Location.Href, func(body io.Reader) error { return scan(body, visit) })
		}
	}
	return errors.New("repomd.xml names no list of packages")
}

func scan(primary io.Reader, visit func(Package)) error {
	plain, err := unpack.Decompress(primary)
	if err != nil {
		return err
	}
	defer plain.Close()
	decoder := xml.NewDecoder(plain)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "package" {
			var p Package
			if err := decoder.DecodeElement(&p, &start); err != nil {
				return err
			}
			visit(p)
		}
	}
}
