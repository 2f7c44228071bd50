package gomplate

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hairyhenderson/gomplate/v3/conv"
	"github.com/hairyhenderson/gomplate/v3/crypto"
	"github.com/hairyhenderson/gomplate/v3/funcs" //nolint:staticcheck // see functions.go
	"golang.org/x/crypto/bcrypt"

	"github.com/argocd-loom/argocd-loom/internal/random"
)

// The functions in this file differ on each call, so they go through package
// random. What the derivable ones make from a stream is a stored format.

type (
	gomplateRandom = funcs.RandomFuncs
	gomplateTime   = funcs.TimeFuncs
	gomplateUUID   = funcs.UUIDFuncs
)

func callDerivable[T any](e sealed[*random.Execution], name string, args []any, original func() (T, error), generate func(*random.Stream) (T, error)) (T, error) {
	return random.Call(e(), random.Function{Name: name, IsDerivable: true}, args, original, generate)
}

func callWithPlaceholder[T any](e sealed[*random.Execution], name string, args []any, original func() (T, error), generate func(*random.Stream) (T, error)) (T, error) {
	return random.Call(e(), random.Function{Name: name}, args, original, generate)
}

type randomFuncs struct {
	*gomplateRandom
	execution sealed[*random.Execution]
}

func (r randomFuncs) ASCII(count any) (string, error) {
	return r.generateText("random.ASCII", count, random.Printable, r.gomplateRandom.ASCII)
}

func (r randomFuncs) Alpha(count any) (string, error) {
	return r.generateText("random.Alpha", count, random.Letters, r.gomplateRandom.Alpha)
}

func (r randomFuncs) AlphaNum(count any) (string, error) {
	return r.generateText("random.AlphaNum", count, random.Alphanumerics, r.gomplateRandom.AlphaNum)
}

func (r randomFuncs) generateText(name string, count any, alphabet string, original func(any) (string, error)) (string, error) {
	length, err := parseLength(name, count, 0)
	if err != nil {
		return "", err
	}
	return callDerivable(r.execution, name, []any{length},
		func() (string, error) { return original(length) },
		func(s *random.Stream) (string, error) { return s.Text(length, alphabet), nil })
}

func parseLength(function string, count any, minimum int) (int, error) {
	if err := checkIntegers(function, count); err != nil || conv.ToInt(count) >= minimum {
		return conv.ToInt(count), err
	}
	return 0, fmt.Errorf("%s expects a count of at least %d", function, minimum)
}

func (r randomFuncs) String(count any, args ...any) (string, error) {
	length, err := parseLength("random.String", count, 1)
	if err != nil {
		return "", err
	}
	return callDerivable(r.execution, "random.String", append([]any{length}, args...),
		func() (string, error) { return r.gomplateRandom.String(length, args...) },
		func(s *random.Stream) (string, error) {
			alphabet, err := buildAlphabet(args)
			if err != nil {
				return "", err
			}
			return s.Text(length, alphabet), nil
		})
}

// buildAlphabet returns the characters that random.String's regular expression, or its two bounds, allow.
func buildAlphabet(args []any) (string, error) {
	pattern := `[-.\w]`
	switch len(args) {
	case 1:
		pattern = cmp.Or(conv.ToString(args[0]), pattern)
	case 2:
		lower, upper, err := parseBounds(args[0], args[1])
		if err != nil {
			return "", err
		}
		pattern = fmt.Sprintf(`[\x{%x}-\x{%x}]`, lower, min(upper, unicode.MaxRune))
	}
	class, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	var alphabet strings.Builder
	for character := range unicode.MaxRune + 1 {
		// Stop if ASCII has enough: the rest takes long, and changes with each version of Unicode.
		if character == utf8.RuneSelf && alphabet.Len() >= len(random.Digits) {
			break
		}
		if unicode.IsGraphic(character) && class.MatchString(string(character)) {
			alphabet.WriteRune(character)
		}
	}
	if alphabet.Len() == 0 {
		return "", errors.New("the arguments of random.String allow no printable character")
	}
	return alphabet.String(), nil
}

// parseBounds reads two characters, or two code points, as gomplate does.
func parseBounds(lower, upper any) (int64, int64, error) {
	lowerText, isLowerText := lower.(string)
	upperText, isUpperText := upper.(string)
	if !isLowerText || !isUpperText {
		return conv.ToInt64(lower), conv.ToInt64(upper), checkIntegers("random.String", lower, upper)
	}
	if a, b := []rune(lowerText), []rune(upperText); len(a) == 1 && len(b) == 1 {
		return int64(a[0]), int64(b[0]), nil
	}
	a, lowerErr := strconv.ParseInt(lowerText, 0, 32)
	b, upperErr := strconv.ParseInt(upperText, 0, 32)
	if lowerErr != nil || upperErr != nil {
		return 0, 0, newArgumentError("random.String", lower, "two characters or two code points")
	}
	return a, b, nil
}

// validateThenGenerate calls original for its errors alone, before generate.
func validateThenGenerate[T any](e sealed[*random.Execution], name string, args []any, original func() (T, error), generate func(*random.Stream) T) (T, error) {
	result, err := original()
	if err != nil {
		return result, err
	}
	return callDerivable(e, name, args, func() (T, error) { return result, nil }, func(s *random.Stream) (T, error) { return generate(s), nil })
}

func (r randomFuncs) Item(items any) (any, error) {
	return validateThenGenerate(r.execution, "random.Item", []any{items}, func() (any, error) { return r.gomplateRandom.Item(items) },
		func(s *random.Stream) any {
			list := reflect.ValueOf(items)
			return list.Index(int(s.Choose(int64(list.Len())))).Interface()
		})
}

// selectBounds applies the defaults of random.Number and random.Float.
func selectBounds(args []any, defaultUpper any) []any {
	switch len(args) {
	case 1:
		return []any{0, args[0]}
	case 2:
		return args
	}
	return []any{0, defaultUpper}
}

func (r randomFuncs) Number(args ...any) (int64, error) {
	if err := checkIntegers("random.Number", args...); err != nil {
		return 0, err
	}
	bounds := conv.ToInt64s(selectBounds(args, 100)...)
	return validateThenGenerate(r.execution, "random.Number", []any{bounds[0], bounds[1]}, func() (int64, error) { return r.gomplateRandom.Number(args...) },
		func(s *random.Stream) int64 { return bounds[0] + s.Choose(bounds[1]-bounds[0]+1) })
}

func (r randomFuncs) Float(args ...any) (float64, error) {
	if err := checkFloats("random.Float", args...); err != nil {
		return 0, err
	}
	bounds := conv.ToFloat64s(selectBounds(args, 1)...)
	return validateThenGenerate(r.execution, "random.Float", []any{bounds[0], bounds[1]}, func() (float64, error) { return r.gomplateRandom.Float(args...) },
		func(s *random.Stream) float64 {
			// The outer conversion forbids a fused multiply-add, whose result would depend on the CPU.
			return bounds[0] + float64(float64(s.Choose(1<<53))/(1<<53)*(bounds[1]-bounds[0]))
		})
}

type uuidFuncs struct {
	*gomplateUUID
	execution sealed[*random.Execution]
}

func (u uuidFuncs) V1() (string, error) {
	return validateThenGenerate(u.execution, "uuid.V1", nil, u.gomplateUUID.V1, func(s *random.Stream) string { return s.UUID(1) })
}

func (u uuidFuncs) V4() (string, error) {
	return validateThenGenerate(u.execution, "uuid.V4", nil, u.gomplateUUID.V4, func(s *random.Stream) string { return s.UUID(4) })
}

type timeFuncs struct {
	*gomplateTime
	execution sealed[*random.Execution]
}

func (t timeFuncs) readClock(name string) time.Time {
	now, _ := callWithPlaceholder(t.execution, name, nil, // neither function fails
		func() (time.Time, error) { return time.Now(), nil }, func(s *random.Stream) (time.Time, error) { return s.Time(), nil })
	return now
}

func (t timeFuncs) Now() time.Time { return t.readClock("time.Now") }

func (t timeFuncs) Since(start time.Time) time.Duration { return t.readClock("time.Since").Sub(start) }

func (t timeFuncs) Until(end time.Time) time.Duration { return end.Sub(t.readClock("time.Until")) }

func (t timeFuncs) Nanosecond(n any) (time.Duration, error) {
	return t.gomplateTime.Nanosecond(n), checkIntegers("time.Nanosecond", n)
}

func (t timeFuncs) Microsecond(n any) (time.Duration, error) {
	return t.gomplateTime.Microsecond(n), checkIntegers("time.Microsecond", n)
}

func (t timeFuncs) Millisecond(n any) (time.Duration, error) {
	return t.gomplateTime.Millisecond(n), checkIntegers("time.Millisecond", n)
}

func (t timeFuncs) Second(n any) (time.Duration, error) {
	return t.gomplateTime.Second(n), checkIntegers("time.Second", n)
}

func (t timeFuncs) Minute(n any) (time.Duration, error) {
	return t.gomplateTime.Minute(n), checkIntegers("time.Minute", n)
}

func (t timeFuncs) Hour(n any) (time.Duration, error) {
	return t.gomplateTime.Hour(n), checkIntegers("time.Hour", n)
}

type cryptoFuncs struct {
	*gomplateCrypto
	execution sealed[*random.Execution]
}

func (c cryptoFuncs) Bcrypt(args ...any) (string, error) {
	original := func() (string, error) { return c.gomplateCrypto.Bcrypt(args...) }
	cost := bcrypt.DefaultCost
	if len(args) == 2 {
		if err := checkIntegers("crypto.Bcrypt", args[0]); err != nil {
			return "", err
		}
		cost = max(conv.ToInt(args[0]), bcrypt.MinCost)
	}
	const maxInputBytes = 72
	if len(args) == 0 || cost > bcrypt.MaxCost || len(conv.ToString(args[len(args)-1])) > maxInputBytes {
		return original() // for its error
	}
	return callWithPlaceholder(c.execution, "crypto.Bcrypt", args, original, func(s *random.Stream) (string, error) { return s.Bcrypt(cost), nil })
}

func (c cryptoFuncs) RSAGenerateKey(args ...any) (string, error) {
	if err := checkIntegers("crypto.RSAGenerateKey", args...); err != nil {
		return "", err
	}
	original := func() (string, error) { return c.gomplateCrypto.RSAGenerateKey(args...) }
	const minBits = 2048
	if len(args) > 1 || len(args) == 1 && conv.ToInt(args[0]) < minBits {
		return original() // for its error
	}
	return callWithPlaceholder(c.execution, "crypto.RSAGenerateKey", args, original, func(s *random.Stream) (string, error) { return s.RSAKey(), nil })
}

// replaceResult is for a cheap function. It lets generate remake the original's result from a stream.
func replaceResult[T any](c cryptoFuncs, name string, args []any, result T, err error, generate func(*random.Stream) (T, error)) (T, error) {
	if err != nil {
		return result, err
	}
	return callWithPlaceholder(c.execution, name, args, func() (T, error) { return result, nil }, generate)
}

func (c cryptoFuncs) ECDSAGenerateKey(args ...any) (string, error) {
	key, err := c.gomplateCrypto.ECDSAGenerateKey(args...)
	return replaceResult(c, "crypto.ECDSAGenerateKey", args, key, err, func(s *random.Stream) (string, error) {
		curve := strings.ToUpper(strings.ReplaceAll(conv.ToString(append(args, "P256")[0]), "-", ""))
		return s.ECDSAKey(crypto.Curves[curve])
	})
}

func (c cryptoFuncs) Ed25519GenerateKey() (string, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	encoded, err := ed25519PEM(key.Seed())
	return replaceResult(c, "crypto.Ed25519GenerateKey", nil, encoded, err,
		func(s *random.Stream) (string, error) { return ed25519PEM(s.Bytes(ed25519.SeedSize)) })
}

func (c cryptoFuncs) EncryptAES(key string, args ...any) ([]byte, error) {
	ciphertext, err := c.gomplateCrypto.EncryptAES(key, args...)
	return replaceResult(c, "crypto.EncryptAES", append([]any{key}, args...), ciphertext, err, func(s *random.Stream) ([]byte, error) {
		keyBits := 256
		if len(args) == 2 {
			keyBits = conv.ToInt(args[0])
		}
		paddedKey := make([]byte, keyBits/8)
		copy(paddedKey, key)
		return s.ReplaceIV(paddedKey, ciphertext)
	})
}

func (c cryptoFuncs) RSAEncrypt(key string, in any) ([]byte, error) {
	ciphertext, err := c.gomplateCrypto.RSAEncrypt(key, in)
	return replaceResult(c, "crypto.RSAEncrypt", []any{key, in}, ciphertext, err, func(s *random.Stream) ([]byte, error) {
		block, _ := pem.Decode([]byte(key)) // gomplate has just used this key
		parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
		if err != nil {
			parsed, _ = x509.ParsePKCS1PublicKey(block.Bytes)
		}
		public := parsed.(*rsa.PublicKey)
		message := []byte(conv.ToString(in))
		// PKCS #1 v1.5, since crypto/rsa takes no source of randomness for the padding.
		padded := slices.Concat([]byte{2}, []byte(s.Text(public.Size()-len(message)-3, random.Letters)), []byte{0}, message)
		encrypted := new(big.Int).Exp(new(big.Int).SetBytes(padded), big.NewInt(int64(public.E)), public.N)
		return encrypted.FillBytes(ciphertext), nil
	})
}
