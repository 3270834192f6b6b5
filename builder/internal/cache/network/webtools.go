package network

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// tool is what is known of a client's command line. Any other option may change
// the request, or let the step see more of the answer than its content.
type tool struct {
	userAgent   string
	noRedirects bool
	// settings are files in a home that could add options.
	settings []string
	// Options are written with their dashes, and with = if they take a value.
	harmless []string
	// effects has the options that shape the request, each under all its names.
	effects map[string]func(r *request, value string)
	// limited has the options that are harmless with some values.
	limited map[string]*regexp.Regexp
}

var tools = map[string]tool{
	"curl": {
		userAgent: "curl/8", noRedirects: true, settings: []string{".curlrc", ".config/curlrc"},
		harmless: strings.Fields(`-s --silent -S --show-error -f --fail --fail-early --fail-with-body -o= --output= -O --remote-name
			--output-dir= --create-dirs -R --remote-time -# --progress-bar --no-progress-meter -v --verbose -q --disable -g --globoff
			--retry= --retry-delay= --retry-max-time= --retry-connrefused --retry-all-errors --connect-timeout= -m= --max-time= --max-redirs=
			-y= --speed-time= -Y= --speed-limit= --limit-rate= --proto= --proto-redir= --tlsv1.2 --tlsv1.3 -4 --ipv4 -6 --ipv6 --http1.1 --http2
			--compressed -N --no-buffer -n --netrc --netrc-optional -C= --continue-at= -z= --time-cond= --remove-on-error`),
		effects: map[string]func(*request, string){
			"-L --location":     func(r *request, _ string) { r.NoRedirects = false },
			"-k --insecure":     func(r *request, _ string) { r.Access.Insecure = true },
			"--cacert=":         func(r *request, path string) { r.Access.CAFile = path },
			"-A= --user-agent=": func(r *request, name string) { r.setHeader("User-Agent", name) },
			"-H= --header=":     addHeader,
		},
		limited: map[string]*regexp.Regexp{
			"-X= --request=":   regexp.MustCompile(`^GET$`),
			"-w= --write-out=": regexp.MustCompile(`^(%\{(http|response)_code\}|[^%@])*$`),
		},
	},
	"wget": {
		userAgent: "Wget/1", settings: []string{".wgetrc"},
		harmless: strings.Fields(`-q --quiet -nv --no-verbose -v --verbose -O= --output-document= -P= --directory-prefix= -c --continue
			-N --timestamping -nc --no-clobber -t= --tries= -T= --timeout= --connect-timeout= --read-timeout= --waitretry= --retry-connrefused
			--progress= --show-progress -4 --inet4-only -6 --inet6-only --no-hsts --https-only --secure-protocol= --no-cache --limit-rate=
			--no-use-server-timestamps --auth-no-challenge`),
		effects: map[string]func(*request, string){
			"--no-check-certificate":       func(r *request, _ string) { r.Access.Insecure = true },
			"--ca-certificate=":            func(r *request, path string) { r.Access.CAFile = path },
			"-U= --user-agent=":            func(r *request, name string) { r.setHeader("User-Agent", name) },
			"--user= --http-user=":         func(r *request, user string) { r.Access.User = user },
			"--password= --http-password=": func(r *request, password string) { r.Access.Password = password },
			"--header=":                    addHeader,
		},
	},
}

func addHeader(r *request, line string) {
	name, value, _ := strings.Cut(line, ":")
	r.setHeader(http.CanonicalHeaderKey(name), strings.TrimSpace(value))
}

// find returns what an option does, or nil. That reports whether the value is acceptable.
func (t tool) find(option string) func(r *request, value string) bool {
	for names, effect := range t.effects {
		if slices.Contains(strings.Fields(names), option) {
			return func(r *request, value string) bool { effect(r, value); return true }
		}
	}
	for names, values := range t.limited {
		if slices.Contains(strings.Fields(names), option) {
			return func(_ *request, value string) bool { return values.MatchString(value) }
		}
	}
	if slices.Contains(t.harmless, option) {
		return func(*request, string) bool { return true }
	}
	return nil
}

// parse returns a command's URLs, and what its options make of each request.
func (t tool) parse(args []string) (urls []string, shape request, ok bool) {
	shape.NoRedirects = t.noRedirects
	shape.Header = map[string]string{"User-Agent": t.userAgent, "Accept": "*/*"}
	for len(args) > 0 {
		word := args[0]
		args = slices.Clone(args[1:])
		if !strings.HasPrefix(word, "-") {
			urls = append(urls, word)
			continue
		}
		option, value, attached := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "--") && t.find(word) == nil && len(word) > 2 {
			option, value, attached = word[:2], word[2:], true
			if t.find(option) != nil { // The rest is more letters.
				args, value, attached = slices.Insert(args, 0, "-"+value), "", false
			}
		}
		effect := t.find(option)
		if effect == nil {
			if !attached && len(args) > 0 {
				value, args = args[0], args[1:]
			}
			effect = t.find(option + "=")
		}
		if option == "--url" {
			urls = append(urls, value)
		} else if effect == nil || !effect(&shape, value) {
			return nil, shape, false
		}
	}
	// curl expands braces and brackets to many URLs.
	return urls, shape, urls != nil && !slices.ContainsFunc(urls, func(url string) bool { return !isWebURL(url) || strings.ContainsAny(url, "{[") })
}
