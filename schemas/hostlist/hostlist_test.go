package hostlist_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/inquest-hpc/inquest/schemas/hostlist"
)

func expand(t testing.TB, list string) []string {
	t.Helper()
	names, err := hostlist.Expand(list)
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"":                           "",
		"login":                      "login",
		"a,,b c\r\nd":                "a b c d",
		"cn[08-11,3]":                "cn08 cn09 cn10 cn11 cn3",
		"cn[8-010]":                  "cn8 cn9 cn10",
		"cn[099-100]":                "cn099 cn100",
		"cn[1,1]":                    "cn1 cn1",
		"p-f1-[01-02],p-f2-[01-02]":  "p-f1-01 p-f1-02 p-f2-01 p-f2-02",
		"r[1-2]n[1-3]":               "r1n1 r1n2 r1n3 r2n1 r2n2 r2n3",
		"cn[1-2]-ib":                 "cn1-ib cn2-ib",
		"bg[010x121]":                "bg010 bg011 bg020 bg021 bg110 bg111 bg120 bg121",
		"bgl[000x001,70A,709x709]":   "bgl000 bgl001 bgl70A bgl709",
		"bgq[0009x001A]":             "bgq0009 bgq000A bgq0019 bgq001A",
		"bgp[00wx00y]":               "bgp00w bgp00x bgp00y",
		"R02-M[0-1]-N0-C:J12-U11,R3": "R02-M0-N0-C:J12-U11 R02-M1-N0-C:J12-U11 R3",
	} {
		if got := expand(t, list); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Expand(%q) = %q, want %s", list, got, want)
		}
		if got, err := hostlist.Count(list); err != nil || got != len(strings.Fields(want)) {
			t.Errorf("Count(%q) = %d, %v", list, got, err)
		}
	}
}

func TestBadListsNameTheirCause(t *testing.T) {
	for list, want := range map[string]string{
		"cn[01-":                           "not closed",
		"cn[1,cn[2]":                       "not closed",
		"cn1]":                             `no "["`,
		"cn[]":                             "not a number",
		"cn[1,,2]":                         "not a number",
		"cn[abc]":                          "not a number",
		"cn[+1]":                           "not a number",
		"cn[1-2-3]":                        "not a number",
		"cn[9-1]":                          "backwards",
		"bgl[010x101]":                     "backwards",
		"bgl[000x1111]":                    "not a number",
		strings.Repeat("n", 255) + "[1-2]": "longer than 255",
	} {
		if _, err := hostlist.Expand(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Expand(%q): %v, want %q", list, err, want)
		}
	}
}

func TestHugeListsAreRefusedUnexpanded(t *testing.T) {
	for _, list := range []string{
		"n[0-4000000]",
		"n[1-3000000],m[1-3000000]",
		"r[1-9999]n[1-9999]",
		"n[0-18446744073709551615]",
		"n[1-99999999999999999999999]",
		"n[1-9223372036854775806,1-9]",
		"n[1-9223372036854775806],m[1-9]",
		"a[1-4294967296]b[1-4294967296]",
		"bgq[0000xZZZZ,0000xZZZZ,0000xZZZZ]",
	} {
		if _, err := hostlist.Expand(list); !errors.Is(err, hostlist.ErrTooMany) {
			t.Errorf("Expand(%q): %v, want ErrTooMany", list, err)
		}
	}
	if count, err := hostlist.Count("r[1-9999]n[1-9999]"); count != 9999*9999 || err != nil {
		t.Errorf("Count = %d, %v", count, err)
	}
}

func TestSortOrdersAsFoldLists(t *testing.T) {
	want := strings.Fields("login n n1 n9 n9 n01 n10 n99999999999999999999 r2n1 r2n10 r10n1")
	names := slices.Clone(want)
	slices.Reverse(names)
	if hostlist.Sort(names); !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	if got := hostlist.Fold(names); got != "login,n,n[1,9,01,10],n99999999999999999999,r2n[1,10],r10n1" {
		t.Errorf("they fold to %s", got)
	}
}

func TestFold(t *testing.T) {
	for list, want := range map[string]string{
		"":                       "",
		"cn3,cn1,cn2,cn1,cn7":    "cn[1-3,7]",
		"cn9,cn10":               "cn[9-10]",
		"cn9,cn010":              "cn[9,010]",
		"cn099,cn100":            "cn[099-100]",
		"cn,cn1,cn2,login":       "cn,cn[1-2],login",
		"r[10,2]n[1-2]":          "r2n[1-2],r10n[1-2]",
		"cn[1-2]-ib":             "cn1-ib,cn2-ib",
		"cn[000-133]":            "cn[000-133]",
		"cn[000x011]":            "cn[000-001,010-011]",
		"bg[000-133]":            "bg[000-133]",
		"bg[010x121]":            "bg[010x121]",
		"bgl[000x733]":           "bgl[000x733]",
		"bgl[000x133,200x333]":   "bgl[000x333]",
		"bgl[000x011,700],login": "bgl[000x011,700],login",
		"bgl123,bglogin":         "bgl123,bglogin",
		"bgq[0000x1B33]":         "bgq[0000x1B33]",
		"bgq[0000x1b33]":         "bgq[0000x1b33]",
	} {
		if got := hostlist.Fold(expand(t, list)); got != want {
			t.Errorf("Fold(%s) = %s, want %s", list, got, want)
		}
	}
	if got := hostlist.FoldBoxes(expand(t, "frost[000x133],fe"), 3); got != "frost[000x133],fe" {
		t.Errorf("FoldBoxes = %s", got)
	}
}

func BenchmarkExpand106496(b *testing.B) {
	for b.Loop() {
		expand(b, "cn[000001-106496]")
	}
}

func BenchmarkFold106496(b *testing.B) {
	names := expand(b, "cn[000001-106496]")
	for b.Loop() {
		hostlist.Fold(names)
	}
}
