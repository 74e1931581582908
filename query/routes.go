package query

import (
	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/query/internal/audit"
	"github.com/inquest-hpc/inquest/query/internal/checks"
	"github.com/inquest-hpc/inquest/query/internal/cookbook"
	"github.com/inquest-hpc/inquest/query/internal/events"
	"github.com/inquest-hpc/inquest/query/internal/holdings"
	"github.com/inquest-hpc/inquest/query/internal/incidents"
	"github.com/inquest-hpc/inquest/query/internal/inventory"
	"github.com/inquest-hpc/inquest/query/internal/job"
	"github.com/inquest-hpc/inquest/query/internal/jobs"
	"github.com/inquest-hpc/inquest/query/internal/lemons"
	"github.com/inquest-hpc/inquest/query/internal/logs"
	"github.com/inquest-hpc/inquest/query/internal/metrics"
	"github.com/inquest-hpc/inquest/query/internal/nodes"
	"github.com/inquest-hpc/inquest/query/internal/predict"
	"github.com/inquest-hpc/inquest/query/internal/reliability"
	"github.com/inquest-hpc/inquest/query/internal/reports"
	"github.com/inquest-hpc/inquest/query/internal/server"
	"github.com/inquest-hpc/inquest/query/internal/status"
	"github.com/inquest-hpc/inquest/query/internal/web"
)

func addRoutes(r *server.Router) {
	server.Route(r, api.Job, job.Explain)
	server.Route(r, api.Jobs, jobs.Find)
	server.Route(r, api.Incidents, incidents.List)
	server.Route(r, api.Impact, incidents.Impact)
	server.Route(r, api.Maintenance, incidents.Windows)
	server.Route(r, api.AddMaintenance, incidents.AddWindow)
	server.Route(r, api.RemoveMaintenance, incidents.RemoveWindow)
	server.Route(r, api.Logs, logs.Find)
	server.Route(r, api.Events, events.Find)
	server.Route(r, api.Metrics, metrics.Find)
	server.Route(r, api.Correlations, metrics.Correlate)
	server.Route(r, api.Usage, reports.Usage)
	server.Route(r, api.Fairshare, reports.Fairshare)
	server.Route(r, api.Goodput, reports.Goodput)
	server.Route(r, api.Workflow, reports.Workflow)
	server.Route(r, api.Status, status.Report)
	server.Route(r, api.Overlap, status.Overlap)
	server.Route(r, api.Lemons, lemons.Find)
	server.Route(r, api.Reliability, reliability.Report)
	server.Route(r, api.Recipes, cookbook.List)
	server.Route(r, api.RunRecipe, cookbook.Answer)
	server.Route(r, api.Nodes, nodes.List)
	server.Route(r, api.Node, nodes.Story)
	server.Route(r, api.Actions, audit.List)
	server.Route(r, api.Breaker, audit.Breaker)
	server.Route(r, api.ResetBreaker, audit.Reset)
	server.Route(r, api.CheckResults, checks.Results)
	server.Route(r, api.RequestCheck, checks.Request)
	server.Route(r, api.CheckAnswers, checks.Answers)
	server.Route(r, api.Inventory, inventory.Node)
	server.Route(r, api.PartHistory, inventory.Follow)
	server.Route(r, api.Drift, inventory.Drift)
	server.Route(r, api.Predict, predict.Forecast)
	server.Route(r, api.Backtest, predict.Backtest)
	server.Route(r, api.Holdings, holdings.Describe)
	server.Route(r, api.Queues, jobs.Queues)
	server.Route(r, api.Map, nodes.Map)
	server.Route(r, api.LogCounts, logs.Count)
	server.Route(r, api.Allocations, reports.Allocations)
	server.RouteSQL(r)
	web.Route(r)
}
