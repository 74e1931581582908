package term

// Sparkline draws values as bars from low to high.
func Sparkline(values []float64, low, high float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	line := make([]rune, len(values))
	for i, value := range values {
		height := 0.0
		if high > low {
			height = min(max((value-low)/(high-low), 0), 1)
		}
		line[i] = bars[int(height*float64(len(bars)-1)+0.5)]
	}
	return string(line)
}
