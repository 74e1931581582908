package framing

func collectorFormats() []Format {
	return nil
}
