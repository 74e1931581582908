package framing

func slurmFormats() []Format {
	return nil
}
