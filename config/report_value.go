package config

import (
	"strconv"
	"strings"
)

// The values of the settings that say what the server reports.

func percentiles(p *[]float64) value {
	return listed(variable(p, "percentiles", func(text string) (all []float64, _ error) {
		for word := range strings.FieldsSeq(text) {
			n, err := strconv.ParseFloat(word, 64)
			if err != nil {
				return nil, problem("Invalid latency-tracking-info-percentiles parameters")
			}
			if inRange := 0 <= n && n <= 100; !inRange {
				return nil, problem("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
			}
			all = append(all, n)
		}
		return all, nil
	}, func(all []float64) string {
		words := make([]string, len(all))
		for i, n := range all {
			words[i] = strconv.FormatFloat(n, 'f', -1, 64)
		}
		return strings.Join(words, " ")
	}))
}

// AllEventClasses are what "A" stands for in notify-keyspace-events.
const AllEventClasses = "g$lshzxetd"

func eventClasses(p *string) value {
	return checkedText(p, "event classes", func(text string) (string, error) {
		if strings.Trim(text, AllEventClasses+"AnKEm") != "" {
			return "", problem("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.")
		}
		text = strings.ReplaceAll(text, "A", AllEventClasses)
		var ordered strings.Builder
		for _, class := range AllEventClasses + "nKEm" {
			if strings.ContainsRune(text, class) {
				ordered.WriteRune(class)
			}
		}
		return strings.Replace(ordered.String(), AllEventClasses, "A", 1), nil
	})
}
