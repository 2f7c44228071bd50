package gomplate

// This file checks the arguments that functions outside conv and math convert
// to a number, a boolean or a quoted string.

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/argocd-loom/argocd-loom/internal/fault"
)

// dropLast returns args without its last element, which is a function's input.
func dropLast(args []any) []any { return args[:max(0, len(args)-1)] }

func (c collFuncs) Flatten(args ...any) ([]any, error) {
	if err := checkIntegers("coll.Flatten", dropLast(args)...); err != nil {
		return nil, err
	}
	return c.gomplateColl.Flatten(args...)
}

func (c cryptoFuncs) PBKDF2(password, salt, iterations, keyLength any, hash ...string) (string, error) {
	if err := checkIntegers("crypto.PBKDF2", iterations, keyLength); err != nil {
		return "", err
	}
	return c.gomplateCrypto.PBKDF2(password, salt, iterations, keyLength, hash...)
}

func (n netFuncs) CIDRHost(hostNumber, prefix any) (netip.Addr, error) {
	if err := checkIntegers("net.CIDRHost", hostNumber); err != nil {
		return netip.Addr{}, err
	}
	return n.gomplateNet.CIDRHost(hostNumber, prefix)
}

func (n netFuncs) CIDRSubnetSizes(args ...any) ([]netip.Prefix, error) {
	if err := checkIntegers("net.CIDRSubnetSizes", dropLast(args)...); err != nil {
		return nil, err
	}
	return n.gomplateNet.CIDRSubnetSizes(args...)
}

type regexpFuncs struct{ *gomplateRegexp }

// checkMatchCount checks the optional count in args, which lies between the expression and the input.
func checkMatchCount(function string, args []any) error {
	if len(args) != 3 {
		return nil
	}
	return checkIntegers(function, args[1])
}

func (r regexpFuncs) FindAll(args ...any) ([]string, error) {
	if err := checkMatchCount("regexp.FindAll", args); err != nil {
		return nil, err
	}
	return r.gomplateRegexp.FindAll(args...)
}

func (r regexpFuncs) Split(args ...any) ([]string, error) {
	if err := checkMatchCount("regexp.Split", args); err != nil {
		return nil, err
	}
	return r.gomplateRegexp.Split(args...)
}

type testFuncs struct{ *gomplateTest }

func (t testFuncs) Ternary(ifTrue, ifFalse, condition any) (any, error) {
	return t.gomplateTest.Ternary(ifTrue, ifFalse, condition), checkBools("test.Ternary", condition)
}

func (f stringFuncs) Abbrev(args ...any) (string, error) {
	if err := checkIntegers("strings.Abbrev", dropLast(args)...); err != nil {
		return "", err
	}
	return f.gomplateStrings.Abbrev(args...)
}

// checkWidth refuses a number in a string as the only option in args. gomplate
// would insert it as text, and every variable is a string.
func checkWidth(function string, args []any) error {
	if len(args) != 2 {
		return nil
	}
	if text, isString := args[0].(string); isString && isNumber(text) {
		return &fault.Error{Fault: function + " would insert its first argument as text, because it is a string and not an integer",
			Fix: "convert the width with conv.ToInt"}
	}
	return nil
}

func (f stringFuncs) Indent(args ...any) (string, error) {
	if err := cmp.Or(checkWidth("strings.Indent", args), f.checkNotNil("strings.Indent", args...)); err != nil {
		return "", err
	}
	return f.gomplateStrings.Indent(args...)
}

func (f stringFuncs) WordWrap(args ...any) (string, error) {
	err := checkWidth("strings.WordWrap", args)
	if len(args) > 1 {
		if _, isLineBreak := args[0].(string); !isLineBreak || len(args) > 2 {
			err = checkIntegers("strings.WordWrap", args[0])
		}
	}
	if err != nil {
		return "", err
	}
	return f.gomplateStrings.WordWrap(args...)
}

// checkNotNil refuses a nil among args, which gomplate would print as "nil".
func (f stringFuncs) checkNotNil(function string, args ...any) error {
	if f.allowsNil || !slices.Contains(args, nil) {
		return nil
	}
	return &fault.Error{Fault: function + ` got a null or missing value, which would become the string "nil"`, Fix: nilFix}
}

func (f stringFuncs) Quote(in any) (string, error) {
	return f.gomplateStrings.Quote(in), f.checkNotNil("strings.Quote", in)
}

func (f stringFuncs) Squote(in any) (string, error) {
	return f.gomplateStrings.Squote(in), f.checkNotNil("strings.Squote", in)
}

func (f stringFuncs) ShellQuote(in any) (string, error) {
	return f.gomplateStrings.ShellQuote(in), f.checkNotNil("strings.ShellQuote", in)
}
