package dnfrepo

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestRepos(t *testing.T) {
	image := fstest.MapFS{}
	for name, content := range map[string]string{
		"etc/os-release":      "VERSION_ID=\"10.1\"\n",
		"etc/dnf/dnf.conf":    "[main]\nproxy=http://proxy:3128\nproxy_username=me\nproxy_password=a@b\n",
		"etc/dnf/vars/secret": "hunter2\n",
		"etc/yum.repos.d/a.repo": "[epel]\r\nname=Extra; $basearch\r\nmetalink = https://m/?repo=epel${releasever_minor:+-z}-$releasever&arch=$basearch\r\n" +
			"[site]\nbaseurl=https://one/$unknown\n  https://two/\nusername=u\npassword=$secret\nproxy=_none_\nenabled=False\n[local]\nbaseurl=file:///srv\n",
		"usr/share/dnf5/repos.d/f.repo":       "[updates]\nmetalink=https://m/updates\n",
		"etc/dnf/repos.override.d/50-up.repo": "[up*]\nmetalink=\nbaseurl=http://a:b@mirror/${releasever}/\n",
	} {
		image[name] = &fstest.MapFile{Data: []byte(content)}
	}
	var got string
	for _, r := range Repos(image, "x86_64", "") {
		got += fmt.Sprintln(r.ID, r.Enabled, r.URL, r.Access.User+":"+r.Access.Password, r.Access.Proxy)
	}
	const want = `epel true https://m/?repo=epel-z-10&arch=x86_64 : http://me:a%40b@proxy:3128
site false https://one/$unknown/repodata/repomd.xml u:hunter2 DIRECT
updates true http://mirror/10/repodata/repomd.xml a:b http://me:a%40b@proxy:3128
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
