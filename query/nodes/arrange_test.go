package nodes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/schemas/hostlist"
)

func TestArrangingWithNoTopology(t *testing.T) {
	for _, c := range []struct{ by, names, want string }{
		{"", "n10 login n9 n2 admin1 n1", "rack n1…[n1 n2 n9 n10] others[admin1 login]"},
		{"", "bgl000 bgl100 bgl110 bgl001 front", "plane Z=0[bgl000 bgl100@1 bgl110@3] Z=1[bgl001] others[front]"},
		{"", "R02-M1-N0-C:J12-U11 R02-M1-N1-C:J02-U01 bgl011 R10-M0-N0", "rack R02[R02-M1-N0-C:J12-U11 R02-M1-N1-C:J02-U01 bgl011] R10[R10-M0-N0]"},
		{"plane", "R02-M1-N0-C:J12-U11 R02-M1-N1-C:J02-U01 bgl011 R10-M0-N0", "plane Z=0[R10-M0@1] Z=1[bgl011@2*3]"},
	} {
		var nodes []api.MapNode
		sorted := strings.Fields(c.names)
		hostlist.Sort(sorted)
		for _, name := range sorted {
			nodes = append(nodes, api.MapNode{Name: name, State: "idle", Value: new(1.0)})
		}
		got, _, groups := arrange(nodes, nil, c.by, true)
		for _, g := range groups {
			var names []string
			for _, node := range g.Nodes {
				names = append(names, strings.NewReplacer("@0", "", "*1", "").Replace(fmt.Sprintf("%s@%d*%v", node.Name, node.Cell, *node.Value)))
			}
			got += fmt.Sprint(" ", g.Name, names)
		}
		if got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.names, got, c.want)
		}
	}
}
