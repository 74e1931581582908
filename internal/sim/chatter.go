package sim

import (
	"strconv"
	"strings"
)

// phrase is a line with blanks: # is a number, ~ a hexadecimal word, ^ an address, ` a user.
// A backslash keeps the next character as it is.
type phrase struct{ program, text string }

const (
	kernel = "kernel"
	blanks = "#~^`\\"
)

var userNames = strings.Fields(`ada ben chen dara eli farah gus hana ivan jun kai lena mira noor omar pia
	quinn ravi sana theo uma vera wen xavi yara zoe`)

// chatter is what healthy nodes say. Some of it sounds alarming.
var chatter = []phrase{
	{"systemd", "Started session-#.scope - Session # of User `."},
	{"systemd", "Starting sysstat-collect.service - system activity accounting tool..."},
	{"systemd", "user-runtime-dir@#.service: Deactivated successfully."},
	{"systemd", "session-#.scope: Consumed #min #ms CPU time, #M memory peak."},
	{"systemd-logind", "Session # logged out. Waiting for processes to exit."},
	{"sshd", "Accepted publickey for ` from ^ port # ssh2: ED25519 SHA256:~~~~"},
	{"sshd", "pam_unix(sshd:session): session opened for user `(uid=#) by (uid=0)"},
	{"sshd", "error: kex_exchange_identification: Connection closed by remote host ^"},
	{"CRON", "(root) CMD (/usr/sbin/nhc -t 120 >/var/log/nhc/run-#.log 2>&1)"},
	{"chronyd", "Selected source ^ (ntp1.cluster), system clock off by 0.000# seconds"},
	{"slurmd", "task/affinity: lllp_distribution: auto binding off, mask_cpu 0x~~"},
	{"slurmstepd", "task/cgroup: _memcg_initialize: step: alloc=#MB mem.limit=#MB memsw.limit=unlimited"},
	{"puppet-agent", "Applied catalog ~ for environment production in 1.# seconds"},
	{"munged", "Purged # expired credentials from the replay hash; # remain in use"},
	{"automount", "expiring path /home/` after # seconds idle; umounted indirect mount /home/`"},
	{"sssd_be", "Backend is online; refreshed # groups and # users from ldap://^"},
	{"node_exporter", `level=info msg="collector succeeded" name=infiniband duration_seconds=0.00#`},
	{"dhclient", "DHCPACK of ^ from ^ (xid=0x~); renewal in # seconds"},
	{kernel, `audit: type=1400 audit(#.#:#): apparmor="STATUS" operation="profile_replace" pid=#`},
	{kernel, "perf: interrupt took too long (# > #), lowering kernel.perf_event_max_sample_rate to #"},
	{kernel, "nhc (#): drop_caches: 3"},
	{kernel, "IN=eno1 OUT= SRC=^ DST=^ LEN=60 TTL=64 ID=# PROTO=TCP SPT=# DPT=9100 SYN"},
}

// bootLines hold words that a careless rule takes for faults.
var bootLines = []phrase{
	{kernel, "Linux version 5.14.0-427.el9.x86_64 (builder@mock) (gcc 11.4.1) SMP PREEMPT_DYNAMIC"},
	{kernel, "Command line: root=/dev/sda2 ro crashkernel=512M panic=30 console=ttyS0,115200"},
	{kernel, "EDAC MC: Ver: 3.0.0"},
	{kernel, "RAS: Correctable Errors collector initialized."},
	{kernel, "pcieport 0000:00:01.1: AER: enabled with IRQ 27"},
	{kernel, "EXT4-fs (sda2): re-mounted. Opts: errors=remount-ro"},
	{"slurmd", "slurmd version 23.11.6 started"},
}

func (d dice) appendPhrase(line []byte, text string) []byte {
	for {
		at := strings.IndexAny(text, blanks)
		if at < 0 {
			return append(line, text...)
		}
		line = append(line, text[:at]...)
		switch roll := d.Uint64(); text[at] {
		case '#':
			line = strconv.AppendUint(line, 100+roll%60000, 10)
		case '~':
			line = strconv.AppendUint(line, roll>>32|1<<31, 16)
		case '^':
			line = strconv.AppendUint(append(line, "10.20."...), roll%64, 10)
			line = strconv.AppendUint(append(line, '.'), 1+roll>>8%250, 10)
		case '\\':
			at++
			line = append(line, text[at])
		default:
			line = append(line, userNames[roll%uint64(len(userNames))]...)
		}
		text = text[at+1:]
	}
}
