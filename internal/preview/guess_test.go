package preview

import "testing"

func TestIsValuesVariant(t *testing.T) {
	for name, expected := range map[string]bool{
		"chart/values-prod.yaml": true, "values.eu.yml": true, "chart/prod_values.yaml": true, "chart/values/prod.yaml": true,
		"chart/values.yaml": false, "chart/values-.yaml": false, "chart/valuesfile.yaml": false, "chart/myvalues.yaml": false,
		"chart/values-prod.json": false, "chart/values/eu/prod.yaml": false,
	} {
		if actual := isValuesVariant(name); actual != expected {
			t.Errorf("isValuesVariant(%q) = %v, expected %v", name, actual, expected)
		}
	}
}
