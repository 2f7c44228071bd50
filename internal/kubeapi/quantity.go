package kubeapi

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// quantityText returns a value as the server hands it to ParseQuantity.
func quantityText(value any) (text string, usable bool) {
	switch value := value.(type) {
	case string:
		// The server trims the JSON, where a line break is two letters.
		text = strings.Trim(value, " ")
	case int64:
		text = strconv.FormatInt(value, 10)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return "", false
	}
	// Arithmetic on 1e-999999999 takes minutes, so a huge quantity is left unjudged.
	const longest, largestExponent = 1000, 1000
	exponent, _ := strconv.ParseFloat(text[strings.LastIndexAny(text, "eE")+1:], 64)
	huge := strings.ContainsAny(text, "eE") && max(exponent, -exponent) > largestExponent
	return text, len(text) <= longest && !huge
}

// quantityOf rounds up to a thousandth, as the server does with resources.
func quantityOf(value any) (quantity resource.Quantity, valid bool) {
	text, usable := quantityText(value)
	if !usable {
		return quantity, false
	}
	quantity, err := resource.ParseQuantity(text)
	quantity.RoundUp(resource.Milli)
	return quantity, err == nil
}

func (f *field) checkQuantity() {
	if text, usable := quantityText(f.value); usable {
		if _, err := resource.ParseQuantity(text); err != nil {
			f.fail(InvalidQuantity, "is not a quantity", "write a number with a suffix such as m, k, M, G, Ki, Mi or Gi")
		}
	}
}

func (f *field) notNegativeQuantity() {
	if quantity, valid := quantityOf(f.value); valid && quantity.Sign() < 0 {
		f.fail(InvalidQuantity, "is negative", "use 0 or more")
	}
}

func (f *field) positiveQuantity() {
	if quantity, valid := quantityOf(f.value); valid && quantity.Sign() <= 0 {
		f.fail(InvalidQuantity, "is not above 0", "use a positive quantity")
	}
}

func (f *field) wholeQuantity() {
	if quantity, valid := quantityOf(f.value); valid && !quantity.RoundUp(0) {
		f.fail(InvalidQuantity, "is not a whole number", "use a count")
	}
}

// compareQuantities returns 0 unless both are valid.
func compareQuantities(a, b *field) int {
	first, firstValid := quantityOf(a.value)
	second, secondValid := quantityOf(b.value)
	if !firstValid || !secondValid {
		return 0
	}
	return first.Cmp(second)
}

func (f *field) notAbove(limit *field) {
	if compareQuantities(f, limit) > 0 {
		f.conflict(InvalidQuantity, "is above "+limit.parent.key+"."+limit.key, "lower it, or raise "+limit.parent.key)
	}
}
