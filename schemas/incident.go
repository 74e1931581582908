package schemas

import "time"

// Extent is the thing that the nodes of an incident have in common.
type Extent string

// The extents. An incident of ExtentNode has one node.
const (
	ExtentNode    Extent = "node"
	ExtentServer  Extent = "server"
	ExtentSwitch  Extent = "switch"
	ExtentRack    Extent = "rack"
	ExtentCluster Extent = "cluster"
)

// Incident is a row of the incidents table: the many reports of one fault, with its symptoms.
type Incident struct {
	Cluster  string   `ch:"cluster"`
	ID       string   `ch:"incident_id"`
	Type     string   `ch:"type"`
	Severity Severity `ch:"severity"`
	Blame    Blame    `ch:"blame"`
	Scope    Extent   `ch:"scope"`
	// Subject names the node, server, switch or rack. It is empty for ExtentCluster.
	Subject string `ch:"subject"`

	// Start is the first report, and End the last report or recovery.
	Start time.Time `ch:"start"`
	End   time.Time `ch:"end"`
	// Until is End, or later for an outage that was never seen to end.
	Until     time.Time `ch:"until"`
	Recovered bool      `ch:"recovered"`

	Nodes []string `ch:"nodes"`
	// Count is the number of faults of the incident's own type; Symptoms counts the others by type.
	Count    uint64            `ch:"count"`
	Symptoms map[string]uint64 `ch:"symptoms"`

	// The first report.
	FirstNode string `ch:"first_node"`
	Device    string `ch:"device"`
	Rule      string `ch:"rule"`
	Message   string `ch:"message"`
}

// SpanState is whether a span of reports cut its node off.
type SpanState = string

// The states of a span.
const (
	// SpanFault is reports that are no outage.
	SpanFault SpanState = "fault"
	// SpanRestored is an outage that was seen to end, and SpanOpen one that was not.
	SpanRestored SpanState = "restored"
	SpanOpen     SpanState = "open"
)

// IncidentSpans holds each node's part in an incident, as parallel lists.
type IncidentSpans struct {
	SpanNodes   []string    `ch:"span_nodes"`
	SpanTypes   []string    `ch:"span_types"`
	SpanDevices []string    `ch:"span_devices"`
	SpanStarts  []time.Time `ch:"span_starts"`
	SpanEnds    []time.Time `ch:"span_ends"`
	SpanStates  []SpanState `ch:"span_states"`
}

// OutsideMaintenance is an SQL condition on a row of incidents: it did not start in a declared
// window that covers all its nodes.
const OutsideMaintenance = `NOT arrayExists(
	w -> w.1 = cluster AND start >= w.2 AND start < w.3 AND (empty(w.4) OR hasAll(w.4, nodes)),
	(SELECT groupArray((m.cluster, m.start, m.end, m.nodes)) FROM maintenance AS m))`
