package gomplate

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hairyhenderson/gomplate/v3/conv"

	"github.com/argocd-loom/argocd-loom/internal/fault"
	"github.com/argocd-loom/argocd-loom/internal/format/sops"
)

// gomplate 3 converts invalid input to 0 or false. The checks in this file
// refuse that input, and leave the conversion of valid input to gomplate.

// thousandsPattern matches the only use of commas that is unambiguous: gomplate reads 1,5 as 15.
var thousandsPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`) })

// newArgumentError reports that argument is not what function expects. It
// describes the argument without its value, which may be secret.
func newArgumentError(function string, argument any, expected string) error {
	actual := fmt.Sprintf("a value of type %T", argument)
	switch text, isString := argument.(string); {
	case argument == nil:
		actual = "a null or missing value"
	case isString && text == "":
		actual = "an empty string"
	case isString && text != strings.TrimSpace(text):
		actual = "a string with leading or trailing whitespace"
	case isString:
		actual = "a string that is not one"
	}
	return &fault.Error{Fault: fmt.Sprintf("%s expects %s, but got %s", function, expected, actual),
		Fix: "correct the value, or apply default or trimSpace to it first"}
}

// isPlaceholder reports whether value is a preview's substitute for an encrypted
// string. The real string may be valid, so the checks accept it as 0 or false.
func isPlaceholder(value any) bool {
	text, isString := value.(string)
	return isString && sops.IsPlaceholder(text)
}

func isNumber(value any) bool {
	if text, isString := value.(string); isString {
		if strings.Contains(text, ",") {
			return thousandsPattern().MatchString(text)
		}
		return gomplateMath{}.IsNum(text) || isPlaceholder(text)
	}
	number := reflect.Indirect(reflect.ValueOf(value))
	return number.CanInt() || number.CanUint() || number.CanFloat() || number.Kind() == reflect.Bool
}

// checkFloats returns an error unless conv.ToFloat64 can convert each of args.
func checkFloats(function string, args ...any) error {
	for _, arg := range args {
		if !isNumber(arg) {
			return newArgumentError(function, arg, "a number")
		}
	}
	return nil
}

// checkIntegers returns an error unless conv.ToInt64 can convert each of args.
// It accepts a fraction, which gomplate is documented to truncate.
func checkIntegers(function string, args ...any) error {
	for _, arg := range args {
		if !isNumber(arg) {
			return newArgumentError(function, arg, "a number")
		}
		// float64 cannot tell the integers at the ends of the range from those beyond it.
		if magnitude := math.Abs(conv.ToFloat64(arg)); magnitude >= 1<<63 || math.IsNaN(magnitude) {
			if _, err := strconv.ParseInt(conv.ToString(arg), 0, 64); err != nil {
				return newArgumentError(function, arg, "a number in the range of int64")
			}
		}
	}
	return nil
}

// isFalse reports whether value means false. An unset variable does.
func isFalse(value any) bool {
	text, isString := value.(string)
	return value == nil || isString && slices.Contains([]string{"", "f", "false", "n", "no", "off"}, strings.ToLower(text)) ||
		isNumber(value) && conv.ToFloat64(value) == 0
}

// checkBools returns an error if conv.ToBool gives false for one of args that does not mean false.
func checkBools(function string, args ...any) error {
	for _, arg := range args {
		if !conv.ToBool(arg) && !isFalse(arg) {
			return newArgumentError(function, arg, "true or false")
		}
	}
	return nil
}

func (c convFuncs) Bool(in any) (bool, error) {
	if result := c.gomplateConv.Bool(in); result || isFalse(in) {
		return result, nil
	}
	return false, newArgumentError("conv.Bool", in, "true or false")
}

func (convFuncs) ToBool(in any) (bool, error) { return conv.ToBool(in), checkBools("conv.ToBool", in) }

func (convFuncs) ToBools(in ...any) ([]bool, error) {
	return conv.ToBools(in...), checkBools("conv.ToBools", in...)
}

func (convFuncs) ToInt(in any) (int, error) { return conv.ToInt(in), checkIntegers("conv.ToInt", in) }

func (convFuncs) ToInts(in ...any) ([]int, error) {
	return conv.ToInts(in...), checkIntegers("conv.ToInts", in...)
}

func (convFuncs) ToInt64(in any) (int64, error) {
	return conv.ToInt64(in), checkIntegers("conv.ToInt64", in)
}

func (convFuncs) ToInt64s(in ...any) ([]int64, error) {
	return conv.ToInt64s(in...), checkIntegers("conv.ToInt64s", in...)
}

func (convFuncs) ToFloat64(in any) (float64, error) {
	return conv.ToFloat64(in), checkFloats("conv.ToFloat64", in)
}

func (convFuncs) ToFloat64s(in ...any) ([]float64, error) {
	return conv.ToFloat64s(in...), checkFloats("conv.ToFloat64s", in...)
}

func (convFuncs) Atoi(in any) (int, error) {
	number, err := strconv.Atoi(conv.ToString(in))
	return number, convertParseError("conv.Atoi", in, err)
}

func (convFuncs) ParseInt(in any, base, bitSize int) (int64, error) {
	number, err := strconv.ParseInt(conv.ToString(in), base, bitSize)
	return number, convertParseError("conv.ParseInt", in, err)
}

func (convFuncs) ParseUint(in any, base, bitSize int) (uint64, error) {
	number, err := strconv.ParseUint(conv.ToString(in), base, bitSize)
	return number, convertParseError("conv.ParseUint", in, err)
}

func (convFuncs) ParseFloat(in any, bitSize int) (float64, error) {
	number, err := strconv.ParseFloat(conv.ToString(in), bitSize)
	return number, convertParseError("conv.ParseFloat", in, err)
}

// convertParseError replaces an error of strconv, which quotes the input.
func convertParseError(function string, in any, err error) error {
	if err == nil || isPlaceholder(in) {
		return nil
	}
	expected := "a number in its syntax and base"
	if errors.Is(err, strconv.ErrRange) {
		expected = "a number in the range of its bit size"
	}
	return newArgumentError(function, in, expected)
}
