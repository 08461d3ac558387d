package config

import "strings"

// The values in this file are for settings that have no field. Each checks its
// text and puts it in the form that CONFIG GET gives.

func toggle() value                      { return yesNo(new(bool)) }
func number(lowest, highest int64) value { return integer(new(int), lowest, highest) }
func anySize(lowest int64) value         { return size(new(int64), lowest) }
func choice(choices string) value        { return oneOf(new(string), choices) }
func anyText() value                     { return text(new(string)) }

// wordList is a list whose words, once checked, are kept as they are.
func wordList(accepts string, check func(words []string) error) value {
	return listed(checkedText(new(string), accepts, func(text string) (string, error) {
		words := strings.Fields(strings.ToLower(text))
		return strings.Join(words, " "), check(words)
	}))
}

func oomScores() value {
	return wordList("three integers", func(words []string) error {
		if len(words) != 3 {
			return errArgumentCount
		}
		for _, word := range words {
			if _, err := parseInteger(word, -2000, 2000); err != nil {
				return problem("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
			}
		}
		return nil
	})
}
