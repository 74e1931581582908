package schemas

import "testing"

func TestNormalise(t *testing.T) {
	names, err := NewNodeNames([]string{"*-ib=*", "MGMT=head01", "bmc-*=*"})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"CN01.Example.ORG": "cn01", "cn01-ib.example.org": "cn01", "bmc-cn02": "cn02", "mgmt": "head01", "mgmt2": "mgmt2",
		"10.1.2.3": "10.1.2.3", "FE80::1": "fe80::1", "10-1.example.org": "10-1", "": "",
		"R02-M1-N0-C:J12-U11": "R02-M1-N0-C:J12-U11", "R02": "R02", "bgl0A3": "bgl0A3",
		"RACK1": "rack1", "R01-node3": "r01-node3", "R01-N03": "r01-n03", "R12N04": "r12n04",
	} {
		if got := names.Normalise(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
	for _, alias := range []string{"a", "a=", "*=b", "a=*", "*-*=*-*"} {
		if _, err := NewNodeNames([]string{alias}); err == nil {
			t.Errorf("%q was accepted", alias)
		}
	}
}
