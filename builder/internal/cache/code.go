package cache

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// names is a set of words that may name variables.
type names map[string]bool

// code is what the text of a program shows of its inputs.
type code struct {
	// words leaves out comments and the usual lines that turn on tracing.
	words names
	// deferred are the variables in text that the program may write out as another program.
	deferred names
	// readsAll is set if it takes the environment as a whole.
	readsAll bool
	// buildsNames is set if a word may be only the start or end of a variable's name.
	buildsNames bool
	// unsteady is a command or variable that answers differently each time.
	unsteady string
}

func (c *code) add(other code) {
	if c.words == nil {
		c.words, c.deferred = names{}, names{}
	}
	maps.Copy(c.words, other.words)
	maps.Copy(c.deferred, other.deferred)
	c.readsAll, c.buildsNames = c.readsAll || other.readsAll, c.buildsNames || other.buildsNames
	c.unsteady = cmp.Or(c.unsteady, other.unsteady)
}

// names reports whether the code may read a variable by its name, or by a part
// of it, as DIB_REPOREF_$name does.
func (c *code) names(variable string) bool {
	for i, letter := range variable {
		if letter == '_' && i > 0 && c.buildsNames && (c.words[variable[:i+1]] || c.words[variable[i:]]) {
			return true
		}
	}
	return c.words[variable]
}

func (c *code) hasAny(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return c.words[word] })
}

var (
	shellInterpreter = regexp.MustCompile(`^#![^\n]*\b(ba|da|k|z)?sh\b`)
	// These three are for Python, Perl and Ruby, in a file or inside a shell script.
	wholeEnvironment = regexp.MustCompile(`(?m)\bos\.environ([^\[.]|$|\.(items|keys|copy)\b)|%ENV\b|\bENV\.(each|to_h|keys)|/proc/\S+/environ`)
	lookUpByName     = regexp.MustCompile(`\b(environ|getenv|ENV)\b`)
	unsteadyCall     = regexp.MustCompile(`\b(datetime\.(now|utcnow|today)|date\.today|time\.(time|strftime|ctime)|uuid\.uuid[14]|Time\.now)\b|/dev/u?random`)
	clockFormat      = regexp.MustCompile(`%\([^)]*\)T`)
	expansion        = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)
	// lookUp is how make, Ansible, awk, Node and templates read a variable.
	lookUp = regexp.MustCompile(`(?:\$\(|(?:env|ENV|Env|environ|ENVIRON)\b\W{1,6})([A-Za-z_]\w*)`)
)

// readCode reads a file of any kind. Data names variables only by expanding them or looking them up.
func readCode(name, text string) code {
	c := code{words: names{}, deferred: names{}}
	hasInterpreter := strings.HasPrefix(text, "#!")
	isShell := shellInterpreter.MatchString(text) ||
		!hasInterpreter && (slices.Contains([]string{".sh", ".bash"}, path.Ext(name)) || isPhase(path.Dir(name)) || path.Dir(name) == environmentDir)
	if isShell {
		if file, err := syntax.NewParser().Parse(strings.NewReader(text), name); err == nil {
			syntax.Walk(file, c.visit)
			return c
		}
	}
	if isShell || hasInterpreter || slices.Contains([]string{".py", ".pl", ".rb"}, path.Ext(name)) {
		c.readText(text)
	} else {
		c.words.addExpansions(text)
		c.words.addLookUps(text)
	}
	c.deferred = c.words
	return c
}

func (n names) addExpansions(text string) {
	if strings.Contains(text, "$") {
		for _, match := range expansion.FindAllStringSubmatch(text, -1) {
			n[match[1]] = true
		}
	}
}

func (n names) addLookUps(text string) {
	for line := range strings.Lines(text) {
		// The pattern is too slow for all of a source tree.
		if strings.Contains(line, "$(") || strings.Contains(line, "nv") || strings.Contains(line, "ENV") {
			for _, match := range lookUp.FindAllStringSubmatch(line, -1) {
				n[match[1]] = true
			}
		}
	}
}

func (n names) addWords(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		// The variable break is far rarer than the keyword.
		if word != "break" && word != "_" {
			n[word] = true
		}
	}
}

// readText reads what may be code in any language.
func (c *code) readText(text string) {
	c.words.addWords(text)
	c.deferred.addExpansions(text)
	c.readsAll = c.readsAll || wholeEnvironment.MatchString(text)
	c.buildsNames = c.buildsNames || lookUpByName.MatchString(text)
	if c.unsteady == "" {
		c.unsteady = unsteadyCall.FindString(text)
	}
	if c.unsteady == "" && clockFormat.MatchString(text) {
		c.unsteady = "printf's %(...)T"
	}
}

func (c *code) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		return !onlySetsOptions(n)
	case *syntax.Lit:
		c.readText(n.Value)
	case *syntax.SglQuoted:
		c.readText(n.Value)
	case *syntax.ParamExp:
		c.buildsNames = c.buildsNames || n.Excl
		if n.Param != nil {
			c.words[n.Param.Value] = true
			if slices.Contains([]string{"RANDOM", "SRANDOM", "EPOCHSECONDS", "EPOCHREALTIME"}, n.Param.Value) {
				c.unsteady = "$" + n.Param.Value
			}
		}
	case *syntax.DeclClause:
		c.buildsNames = c.buildsNames || slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool { return a.Name == nil && a.Value != nil && a.Value.Lit() == "-n" })
		c.readsAll = c.readsAll || n.Variant.Value != "local" && !slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool {
			return a.Name != nil || a.Value == nil || !strings.HasPrefix(a.Value.Lit(), "-") || strings.ContainsAny(a.Value.Lit(), "fF")
		})
	case *syntax.CallExpr:
		c.readCall(n.Args)
	}
	return true
}

func (c *code) readCall(args []*syntax.Word) {
	if len(args) == 0 {
		return
	}
	command, rest := path.Base(args[0].Lit()), args[1:]
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(rest, func(w *syntax.Word) bool {
			start, isLiteral := w.Parts[0].(*syntax.Lit)
			return isLiteral && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(start.Value, prefix) })
		})
	}
	onlyOptions := !slices.ContainsFunc(rest, func(w *syntax.Word) bool { return !strings.HasPrefix(w.Lit(), "-") })
	switch command {
	case "sudo", "command", "exec":
		c.readCall(slices.DeleteFunc(slices.Clone(rest), func(w *syntax.Word) bool { return strings.HasPrefix(w.Lit(), "-") }))
	case "env", "printenv":
		c.readsAll, c.buildsNames = c.readsAll || onlyOptions, c.buildsNames || command == "printenv"
	case "set":
		c.readsAll = c.readsAll || len(rest) == 0
	case "compgen":
		c.readsAll = c.readsAll || has("-v", "-e", "-A")
	case "eval":
		c.buildsNames = true
	case "date":
		if !has("-r", "--ref") && !slices.ContainsFunc(rest, namesEpoch) {
			c.unsteady = command
		}
	case "uuidgen", "ssh-keygen", "pwgen":
		c.unsteady = command
	case "openssl":
		if has("rand", "gen") {
			c.unsteady = command
		}
	}
}

func namesEpoch(word *syntax.Word) (found bool) {
	syntax.Walk(word, func(node syntax.Node) bool {
		lit, isLiteral := node.(*syntax.Lit)
		found = found || isLiteral && lit.Value == "SOURCE_DATE_EPOCH"
		return true
	})
	return found
}

// onlySetsOptions finds "if TEST; then set -x; fi" and "TEST && set -x", which
// change nothing but the log.
func onlySetsOptions(statement *syntax.Stmt) bool {
	traces := func(statements ...*syntax.Stmt) bool {
		return !slices.ContainsFunc(statements, func(s *syntax.Stmt) bool {
			call, isCall := s.Cmd.(*syntax.CallExpr)
			return !isCall || len(call.Args) < 2 || call.Args[0].Lit() != "set" ||
				slices.ContainsFunc(call.Args[1:], func(w *syntax.Word) bool {
					return !slices.Contains([]string{"-x", "+x", "-v", "-xv", "-vx", "-o", "+o", "xtrace"}, w.Lit())
				})
		})
	}
	isTest := func(s *syntax.Stmt) bool {
		switch command := s.Cmd.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd:
			return true
		case *syntax.CallExpr:
			return len(command.Args) > 0 && (command.Args[0].Lit() == "[" || command.Args[0].Lit() == "test")
		}
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return (command.Op == syntax.AndStmt || command.Op == syntax.OrStmt) && isTest(command.X) && traces(command.Y)
	case *syntax.IfClause:
		for clause := command; clause != nil; clause = clause.Else {
			if slices.ContainsFunc(clause.Cond, func(s *syntax.Stmt) bool { return !isTest(s) }) || !traces(clause.Then...) {
				return false
			}
		}
		return true
	}
	return false
}
