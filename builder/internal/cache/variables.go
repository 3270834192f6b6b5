package cache

import (
	"regexp"
	"strings"
	"sync"
)

// topic is what a variable is known to describe. docs/cache.md has the same lists.
type topic int

const (
	// unknown may be read by anything.
	unknown topic = iota
	// session is the terminal, the login, and the way to the network.
	session
	// job is the CI job, and a cloud's credentials.
	job
	// run is how the build is run. It never changes what a built-in hook makes.
	run
	// request is what becomes of the image after the hooks, and what else is in the build.
	request
)

func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`) })
}

var topics = []struct {
	topic
	pattern func() *regexp.Regexp
}{
	{session, anyOf(
		`TERM.*|COLORTERM|COLORFGBG|(NO|FORCE)_COLOR|CLICOLOR.*|LS_?COLORS|LINES|COLUMNS|TMUX.*|STY|ZELLIJ.*|WINDOW.*|WT_.*|WSL.*|VTE_VERSION`,
		`(GNOME|KDE|KONSOLE|KITTY|ALACRITTY|WEZTERM|ITERM|VSCODE|GTK|QT|GDM|GIO|DESKTOP)_.*|GDMSESSION|SESSION_MANAGER|XMODIFIERS`,
		`DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|PS[1-4]|PROMPT_COMMAND|HIST.*|LESS.*|PAGER|EDITOR|VISUAL|BROWSER|MANPATH|INFOPATH`,
		`_|SHLVL|SHELL|PWD|OLDPWD|HOME|USER|USERNAME|LOGNAME|PATH|MAIL|MOTD_SHOWN|HOSTNAME|LANG|LANGUAGE|LC_.*|SSH_.*|SUDO_.*|XDG_.*|DBUS_.*`,
		`GPG_(TTY|AGENT_INFO)|KRB5CCNAME|SELINUX_.*_(REQUESTED|RANGE)|DEBUGINFOD_URLS|VIRTUAL_ENV.*|CONDA_.*|container|MAKE(FLAGS|LEVEL|_TERM.*)|MFLAGS`,
		`INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|MANAGERPID|NOTIFY_SOCKET|MEMORY_PRESSURE_.*`,
		`(?i:(http|https|ftp|all|no)_proxy)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|PIP_CERT`,
		`(?i:npm_config_cafile)|AWS_CA_BUNDLE|CARGO_HTTP_CAINFO|BUNDLE_SSL_CA_CERT|HTTPLIB2_CA_CERTS|GRPC_DEFAULT_SSL_ROOTS_FILE_PATH|NIX_SSL_CERT_FILE|CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE`,
	)},
	{job, anyOf(
		`CI|CI_.*|GITLAB_.*|FF_.*|TRIGGER_PAYLOAD|GITHUB_.*|RUNNER_.*|ACTIONS_.*|Image(OS|Version)|AGENT_TOOLSDIRECTORY|ENABLE_RUNNER_TRACING`,
		`JENKINS_.*|HUDSON_.*|BUILD_(ID|NUMBER|TAG|URL|DISPLAY_NAME|TIMESTAMP|CAUSE.*|USER.*)|ROOT_BUILD_CAUSE.*|RUN_.*_URL|STAGE_NAME|EXECUTOR_NUMBER`,
		`JOB_(NAME|BASE_NAME|URL|DISPLAY_URL|COMPLETION_INDEX)|NODE_(NAME|LABELS)|WORKSPACE(_TMP)?|BRANCH_(NAME|IS_PRIMARY)|CHANGE_.*|GERRIT_.*|ghprb.*`,
		`GIT_(COMMIT|BRANCH|LOCAL_BRANCH|URL|PREVIOUS_.*|STRATEGY|DEPTH|ASKPASS|(AUTHOR|COMMITTER)_.*)`,
		`ZUUL_.*|ANSIBLE_.*|NODEPOOL_.*|BUILDKITE.*|CIRCLE(CI|_.*)|TRAVIS.*|DRONE.*|TEAMCITY_.*|TF_BUILD|BUILD_(BUILD|SOURCE|REPOSITORY).*|SYSTEM_.*ID`,
		`KUBERNETES_(SERVICE_.*|PORT.*)|.*_SERVICE_(HOST|PORT.*)|.*_PORT_\d+_(TCP|UDP).*|POD_(NAME|NAMESPACE|IP|LABEL)|DOCKER_(HOST|TLS_.*|CERT_PATH|CONFIG|AUTH_CONFIG)`,
		`OS_(CLOUD.*|CLIENT_.*|AUTH.*|USER.*|PASSWORD|TOKEN|PROJECT_.*|TENANT_.*|DOMAIN_.*|REGION_NAME|INTERFACE|ENDPOINT.*|CACERT|CERT|KEY|INSECURE|.*_API_VERSION|APPLICATION_CREDENTIAL_.*|SYSTEM_SCOPE)`,
		`AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|PROFILE)|REGISTRY_AUTH_FILE`,
	)},
	{run, anyOf(
		`TMP_DIR|TMPDIR|break.*|INGOT_(NO_)?CACHE.*|INGOT_PROGRESS|INGOT_SECRETS`,
		`DIB_(ARGS|ENV|IMAGE_CACHE|LOCKFILES|OFFLINE|DEBUG_TRACE|QUIET|NO_TIMESTAMP|NO_TMPFS|MIN_TMPFS|PYTHON_EXEC|SHOW_IMAGE_USAGE.*)`,
	)},
	{request, anyOf(
		`IMAGE_(NAME|TYPE|ELEMENT|ELEMENT_YAML)|ELEMENTS_PATH|SKIP_BASE|DIB_(MANIFEST_SAVE_DIR|IMAGE_NAME|IMAGE_FILENAME)`,
		`DIB_(CHECKSUM|IMAGE_SIZE|IMAGE_EXTRA_SIZE|JOURNAL_SIZE|BLOCK_DEVICE_CONFIG)|MKFS_OPTS|MAX_ONLINE_RESIZE|QEMU_IMG_OPTIONS|DOCKER_TARGET|OVERWRITE_OLD_IMAGE`,
	)},
}

// knownTopics spares matching each variable again for each step.
var knownTopics sync.Map

func topicOf(variable string) topic {
	if known, found := knownTopics.Load(variable); found {
		return known.(topic)
	}
	found := unknown
	for _, t := range topics {
		if t.pattern().MatchString(variable) {
			found = t.topic
			break
		}
	}
	knownTopics.Store(variable, found)
	return found
}

// DescribesImage reports whether a variable is not known to describe something
// else, such as the terminal or how the build is run.
func DescribesImage(variable string) bool { return topicOf(variable) == unknown }

var (
	// forPackageTools are read by the programs that built-in hooks start.
	forPackageTools = anyOf(
		`(DEBIAN|DEBCONF|APT|DPKG|UCF|NEEDRESTART|DNF5?|YUM|RPM|DRACUT|KERNEL_INSTALL|GRUB|PIP|UV|GEM|XZ|ZSTD)_.*|YUM\d|PYTHON.*|PERL.*`,
		`SYSTEMD_(OFFLINE|IGNORE_CHROOT|RELAX_ESP_CHECKS)|INITRD|GNUPGHOME|POSIXLY_CORRECT|GZIP|TAR_OPTIONS|LC_ALL|PATH|TZ`,
	)
	// forElements are the builder's and the elements' own, which mean nothing to a package.
	forElements = anyOf(`(DIB|INGOT|IMAGE|TMP)_.*`)
)
