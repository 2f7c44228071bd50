package gomplate

import "testing"

const dotenvConfig = "datasources: {settings: {url: data/settings.env}}"

func TestParseDotenv(t *testing.T) {
	t.Setenv("OPERATORS", canary)
	for line, expected := range map[string]string{
		`a-b="say \"hi\""`:      `{"a-b":"say \"hi\""}`,
		"\ufeffA=1\r\n\r\nB=$A": `{"A":"1","B":"1"}`,
		`A="C:\\"`:              `{"A":"C:\\"}`,
		"A= # unset":            `{"A":""}`,
		`A="x" # it's "y"`:      `{"A":"x"}`,
		"A=x\t# comment":        `{"A":"x"}`,
		`A='$OPERATORS'`:        `{"A":"$OPERATORS"}`,
	} {
		t.Run(line, func(t *testing.T) {
			wantTexts(t, map[string]string{configFile: dotenvConfig, "data/settings.env": line}, map[string]string{`{{ ds "settings" | toJSON }}`: expected})
		})
	}
	for line, term := range map[string]string{
		"B=$OPERATORS":       "reference",
		"B=${A:-fallback}":   "reference",
		"# comment\rB=2":     "CR",
		"B=$(A)":             "reference",
		"B=" + canary + "#1": "#",
		`B="` + canary:       "closing quote",
		`B="\d+"`:            "backslash",
		canary:               "KEY=VALUE",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := evaluate(t, `{{ ds "settings" }}`, map[string]string{configFile: dotenvConfig, "data/settings.env": "A=1\n" + line})
			assertError(t, err, "data/settings.env:2", term)
		})
	}
}
