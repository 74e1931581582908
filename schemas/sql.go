package schemas

import "github.com/inquest-hpc/inquest/schemas/internal/migrations"

// Script is one file of SQL statements.
type Script = migrations.Script

// Migrations returns the scripts that make and upgrade the tables, in order.
func Migrations() []Script { return migrations.Tables() }

// Views returns the scripts of the views that are more than a table with its replays hidden.
func Views() []Script { return migrations.Views() }
