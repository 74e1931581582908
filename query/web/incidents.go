package web

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/query/text"
	"github.com/inquest-hpc/inquest/query/web/plot"
	"github.com/inquest-hpc/inquest/query/web/view"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/topology"
)

// mostMarkers is how many faults a timeline draws.
const mostMarkers = 2000

func (v *visit) incidents() error {
	if v.held.Logs == nil {
		return v.nothingYet("No logs yet", "Incidents are the faults found in logs. Import some, or run a collector.", importLogs)
	}
	v.page.Tabs = v.choices("show", v.get("show"), "",
		"hurt", "That hurt jobs", "", "Node errors and outages", "open", "Open", "maintenance", "In maintenance", "all", "All")
	fields := append(v.hidden("show", "sort"), v.field("type", "Type", "such as gpu"), v.field("nodes", "Nodes", "host list"),
		v.menu("blame", "Blame", "", "node", "shared", "job", "unknown"))
	filter, err := v.filtered(v.held.Logs, 30*day, fields...)
	if err != nil {
		return err
	}
	offset, err := v.pageOfRows()
	if err != nil {
		return err
	}
	request := incidentsRequest(incidentsView{filter, v.get("type"), v.get("show"), v.get("sort")})
	request.Blame, request.Limit = schemas.Blame(v.get("blame")), max(offset+pageSize+1, mostMarkers)
	request.Notable = request.Notable && request.Blame == ""
	found, err := ask(v, api.Incidents, request)
	if err != nil {
		return err
	}
	if len(found) > 0 {
		v.card(view.Card{ID: "timeline", Title: "By kind of fault"}, func(c *view.Card) error {
			return v.incidentTimeline(c, filter, found[max(len(found)-mostMarkers, 0):])
		})
	}
	v.card(view.Card{ID: "incidents", Title: text.Count(len(found), "incident")}, func(c *view.Card) error {
		if len(found) == request.Limit {
			c.Title += " or more"
		} else if len(found) == 0 {
			advice := v.narrowed("type", "nodes", "blame") + " 'All' includes warnings, and what jobs did to themselves."
			c.Title, c.Notice = "", &view.Notice{Title: "No incident fits", Advice: advice}
		}
		c.Choices = append(c.Choices, v.choices("sort", request.Sort, "#"+c.ID, "", "Newest first", "harm", "Most harm first"))
		listed := slices.Clone(turnPages(v, c, found, offset, filter.Until))
		slices.Reverse(listed)
		c.Table = v.incidentTable(listed, filter.Until, true)
		return v.downloadIncidents(c, request)
	})
	return nil
}

// incidentsRequest is the question that the Incidents page asks for a view.
func incidentsRequest(to incidentsView) api.IncidentsRequest {
	return api.IncidentsRequest{
		Filter: to.Filter, Type: to.Type, Sort: to.Sort,
		Notable: to.Show == "" || to.Show == "open", Open: to.Show == "open", Hurt: to.Show == "hurt", OnlyMaintenance: to.Show == "maintenance",
	}
}

// downloadIncidents gives a card the file of every incident that fits a request.
func (v *visit) downloadIncidents(c *view.Card, request api.IncidentsRequest) error {
	if v.get("csv") == "" {
		return nil
	}
	request.Limit = mostDownloaded + 1
	found, err := ask(v, api.Incidents, request)
	if len(found) > mostDownloaded {
		return tooLongToDownload("incidents")
	}
	c.Download = func(w io.Writer) error {
		var rows [][]string
		for _, in := range slices.Backward(found) {
			rows = append(rows, []string{
				v.when(in.Start).Value, in.Type, string(in.Severity), in.Nodes, whole(in.Killed + in.Hung).Value, in.FirstEvent.Message,
				string(in.Blame), amount(in.NodeHoursLost).Value, incidentState(in, request.Until).Text, in.ID,
			})
		}
		text.CSV(w, []string{"start", "type", "severity", "where", "runs_hurt", "first_report", "blame", "node_hours_lost", "state", "id"}, rows)
		return nil
	}
	return err
}

func isOpen(incident api.Incident, until time.Time) bool {
	return !incident.Recovered || !incident.End.Before(until)
}

// incidentState says how an incident stood at the end of a period.
func incidentState(incident api.Incident, until time.Time) view.Text {
	if !isOpen(incident, until) {
		return quiet("recovered")
	}
	if incident.Ack != nil {
		return view.Text{Text: "open, known", Style: view.Dot, Tone: view.Warning, Hint: text.Known(*incident.Ack)}
	}
	return view.Text{Text: "open", Style: view.Dot, Tone: view.Serious}
}

func (v *visit) incidentTimeline(c *view.Card, filter api.Filter, incidents []api.Incident) error {
	kinds := map[string][]plot.Span{}
	for _, incident := range incidents {
		kind, _, _ := strings.Cut(incident.Type, ".")
		kinds[kind] = append(kinds[kind], v.incidentMarker(incident))
	}
	var lanes []plot.Lane
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		lanes = append(lanes, &plot.Spans{Label: view.Text{Text: kind, Href: v.with("type", kind)}, Spans: kinds[kind]})
	}
	if c.Notes = []string{severityKey}; len(incidents) == mostMarkers {
		c.Notes = append(c.Notes, "Only the first "+comma(mostMarkers)+" of the list are drawn. Zoom in to see the rest.")
	}
	return v.draw(c, filter, nil, lanes...)
}

func (v *visit) incidentMarker(incident api.Incident) plot.Span {
	var harm string
	if hurt := incident.Killed + incident.Hung; hurt > 0 {
		harm = "Hurt " + text.Count(hurt, "run")
	}
	return marker(incident.Severity, incident.Start, incident.End, incidentPage.href(v, incidentView{incident.ID}),
		incident.Type+" on "+placeOf(incident), v.clock(incident.Start), incident.FirstEvent.Message, harm)
}

// placesOf returns an incident's nodes without the names that stand for no place, and how many they are.
func placesOf(incident api.Incident) (list string, count int) {
	// Those names have no number, so each is an entry of its own.
	entries := strings.Split(incident.Nodes, ",")
	places := slices.DeleteFunc(entries, topology.IsNowhere)
	return strings.Join(places, ","), incident.NodeCount - (len(entries) - len(places))
}

func placeOf(incident api.Incident) string {
	list, count := placesOf(incident)
	if count <= 1 {
		return cmp.Or(list, nowhere)
	}
	return strings.TrimPrefix(incident.Subject+", "+text.Count(count, "node"), ", ")
}

// incidentNodes leads to an incident's node, or to the map of its nodes as it began.
func (v *visit) incidentNodes(incident api.Incident, width int) view.Text {
	list, count := placesOf(incident)
	cell := v.nodesLink(list, width, incident.Start)
	if count > 1 && cell.Href != "" {
		cell.Href = mapPage.href(v, nowView{Nodes: list, At: incident.Start, Colour: "faults"})
	}
	return cell
}

// incidentTable lists incidents in the order given, as they stood at the end of a period.
func (v *visit) incidentTable(incidents []api.Incident, until time.Time, wide bool) *view.Table {
	headings := []string{"Start", "Type", "Severity", "Where", "#Runs hurt", "#Node-hours lost", "State", "Blame", "~First report"}
	if !wide {
		headings = headings[:7]
	}
	table := view.NewTable(len(incidents), headings...)
	for _, incident := range incidents {
		place := v.incidentNodes(incident, nameWidth)
		place.Text = text.Shorten(placeOf(incident), nameWidth)
		table.Add([]view.Text{
			v.when(incident.Start), v.incidentLink(incident.Type, incident.ID).In(view.Strong), severityBadge(incident.Severity), place,
			whole(incident.Killed + incident.Hung), amount(incident.NodeHoursLost), incidentState(incident, until),
			plain(string(incident.Blame)), clipped(incident.FirstEvent.Message).In(view.Message),
		}[:len(headings)]...)
	}
	return table
}
