package collector

import "testing"

func TestConventionalNodeInPath(t *testing.T) {
	for path, want := range map[string]string{
		"/s/cn01/dmesg.txt": "cn01", "/s/cn01.log": "cn01", "/s/dmesg-cn01.txt.gz": "cn01", "/s/node-12.dmesg": "node-12",
		"/var/log/hosts/cn01/messages-20250301": "cn01", "/s/cn01/var/log/kern.log.2.gz": "cn01", "/s/10.0.0.7/messages": "10.0.0.7",
		"/s/login1_dmesg_2025-03-01.txt": "login1", "/s/cn01/2025/03/messages": "cn01", "/var/log/messages": "",
	} {
		if got := conventionalNode(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
