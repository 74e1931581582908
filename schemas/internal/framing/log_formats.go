package framing

func logFormats() []Format {
	return nil
}
