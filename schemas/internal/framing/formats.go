package framing

import "slices"

// Formats lists every format. When scores tie, the earlier one wins.
func Formats() []Format {
	return slices.Concat(slurmFormats(), schedulerFormats(), logFormats(), collectorFormats())
}
