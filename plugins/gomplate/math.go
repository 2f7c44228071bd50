package gomplate

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/hairyhenderson/gomplate/v3/conv"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// mathFuncs is gomplate's math namespace, with an error in place of a wrong result.
type mathFuncs struct{ *gomplateMath }

// checkOperands checks the operands of a function that computes with floats if
// any operand is one, and otherwise with integers.
func (m mathFuncs) checkOperands(function string, operands ...any) error {
	if slices.ContainsFunc(operands, m.IsFloat) {
		return checkFloats(function, operands...)
	}
	if err := checkIntegers(function, operands...); err != nil {
		return err
	}
	for _, operand := range operands {
		// gomplate does not recognize 1,000.5 as a float, and would truncate it.
		if number := conv.ToFloat64(operand); number != math.Trunc(number) {
			return newArgumentError(function, operand, "a fraction without thousands separators")
		}
	}
	return nil
}

func newInexactError(function string) error {
	return &fault.Error{Fault: function + " has no exact int64 result for these integers",
		Fix: "convert the first operand with conv.ToFloat64 to get a float"}
}

// checkResult checks operands, and that an integer result equals their exact reduction by operation.
func (m mathFuncs) checkResult(function string, result any, operation func(z, x, y *big.Int) *big.Int, operands ...any) (any, error) {
	if err := m.checkOperands(function, operands...); err != nil {
		return nil, err
	}
	if integer, isInteger := result.(int64); isInteger && len(operands) > 0 {
		exact := big.NewInt(conv.ToInt64(operands[0]))
		for _, operand := range operands[1:] {
			operation(exact, exact, big.NewInt(conv.ToInt64(operand)))
		}
		if !exact.IsInt64() || exact.Int64() != integer {
			return nil, newInexactError(function)
		}
	}
	return result, nil
}

func (m mathFuncs) Add(operands ...any) (any, error) {
	return m.checkResult("math.Add", m.gomplateMath.Add(operands...), (*big.Int).Add, operands...)
}

func (m mathFuncs) Sub(a, b any) (any, error) {
	return m.checkResult("math.Sub", m.gomplateMath.Sub(a, b), (*big.Int).Sub, a, b)
}

func (m mathFuncs) Mul(operands ...any) (any, error) {
	return m.checkResult("math.Mul", m.gomplateMath.Mul(operands...), (*big.Int).Mul, operands...)
}

func (m mathFuncs) Div(a, b any) (any, error) {
	if err := checkFloats("math.Div", a, b); err != nil {
		return nil, err
	}
	return m.gomplateMath.Div(a, b)
}

func (m mathFuncs) Rem(a, b any) (any, error) {
	if err := checkIntegers("math.Rem", a, b); err != nil {
		return nil, err
	}
	return m.gomplateMath.Rem(a, b), nil
}

// Pow refuses what gomplate would truncate or round for an integer base: 2 to the power of -1 is not 0.
func (m mathFuncs) Pow(base, exponent any) (any, error) {
	if err := cmp.Or(m.checkOperands("math.Pow", base), checkFloats("math.Pow", exponent)); err != nil {
		return nil, err
	}
	result := m.gomplateMath.Pow(base, exponent)
	if integer, isInteger := result.(int64); isInteger {
		power := math.Pow(conv.ToFloat64(base), conv.ToFloat64(exponent))
		isExact := float64(integer) == power
		if isExact && math.Abs(power) >= 1<<53 { // float64 may have rounded it
			exact := new(big.Int).Exp(big.NewInt(conv.ToInt64(base)), big.NewInt(conv.ToInt64(exponent)), nil)
			isExact = exact.Cmp(big.NewInt(integer)) == 0
		}
		if !isExact {
			return nil, newInexactError("math.Pow")
		}
	}
	return result, nil
}

func (m mathFuncs) Abs(number any) (any, error) {
	if !m.IsInt(number) {
		return m.gomplateMath.Abs(number), checkFloats("math.Abs", number)
	}
	sign := 1
	if conv.ToFloat64(number) < 0 {
		sign = -1
	}
	return m.checkResult("math.Abs", m.gomplateMath.Abs(number), (*big.Int).Mul, number, sign)
}

func (m mathFuncs) Seq(bounds ...any) ([]int64, error) {
	if len(bounds) > 3 {
		return nil, errors.New("expected at most 3 arguments: start, end and step")
	}
	if err := checkIntegers("math.Seq", bounds...); err != nil {
		return nil, err
	}
	return m.gomplateMath.Seq(bounds...)
}

func (m mathFuncs) Max(first any, rest ...any) (any, error) {
	if err := m.checkOperands("math.Max", append([]any{first}, rest...)...); err != nil {
		return nil, err
	}
	return m.gomplateMath.Max(first, rest...)
}

func (m mathFuncs) Min(first any, rest ...any) (any, error) {
	if err := m.checkOperands("math.Min", append([]any{first}, rest...)...); err != nil {
		return nil, err
	}
	return m.gomplateMath.Min(first, rest...)
}

func (m mathFuncs) Ceil(number any) (any, error) {
	return m.gomplateMath.Ceil(number), checkFloats("math.Ceil", number)
}

func (m mathFuncs) Floor(number any) (any, error) {
	return m.gomplateMath.Floor(number), checkFloats("math.Floor", number)
}

func (m mathFuncs) Round(number any) (any, error) {
	return m.gomplateMath.Round(number), checkFloats("math.Round", number)
}
