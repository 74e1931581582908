package schemas

import "time"

// Site is what a centre's settings say about its machine. It does not change once loaded.
type Site struct {
	Names     NodeNames
	Topology  *Topology
	Catalogue *Catalogue
	// Zone is where the site's days and months are cut.
	Zone *time.Location
}
