package framing

func schedulerFormats() []Format {
	return nil
}
