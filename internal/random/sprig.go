package random

import (
	"crypto/elliptic"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"net"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var sprigOriginals = sync.OnceValue(sprig.TxtFuncMap)

// generateFunc makes a result from a stream. The arguments have the types of sprig's parameters.
type generateFunc func(s *Stream, arguments []any) (any, error)

// sprigDerivable is part of the stored format.
var sprigDerivable = map[string]generateFunc{
	"randAlphaNum": generateText(Alphanumerics),
	"randAlpha":    generateText(Letters),
	"randNumeric":  generateText(Digits),
	"randAscii":    generateText(Printable),
	"randBytes": func(s *Stream, a []any) (any, error) {
		return base64.StdEncoding.EncodeToString(s.Bytes(a[0].(int))), nil
	},
	"randInt": func(s *Stream, a []any) (any, error) {
		return a[0].(int) + int(s.Choose(int64(a[1].(int)-a[0].(int)))), nil
	},
	"uuidv4":  func(s *Stream, _ []any) (any, error) { return s.UUID(4), nil },
	"shuffle": func(s *Stream, a []any) (any, error) { return s.Shuffle(a[0].(string)), nil },
}

var sprigPlaceholders = map[string]generateFunc{
	"now":           func(s *Stream, _ []any) (any, error) { return s.Time(), nil },
	"bcrypt":        func(s *Stream, _ []any) (any, error) { return s.Bcrypt(10), nil },
	"htpasswd":      generateHtpasswd,
	"encryptAES":    generateCiphertext,
	"genPrivateKey": generatePrivateKey,

	"genCA":                    generateCA,
	"genCAWithKey":             withGivenKey(generateCA),
	"genSelfSignedCert":        generateCertificate,
	"genSelfSignedCertWithKey": withGivenKey(generateCertificate),
	"genSignedCert":            generateCertificate,
	"genSignedCertWithKey":     withGivenKey(generateCertificate),
}

// sprigDateArguments has the index of each argument that sprig replaces with the current time unless it is a time.
var sprigDateArguments = map[string]int{"date": 1, "dateInZone": 1, "date_in_zone": 1, "htmlDate": 0, "htmlDateInZone": 0}

// SprigFuncs returns the functions that replace sprig's in one execution.
func SprigFuncs(e *Execution) template.FuncMap {
	// Sprig returns these in Go's random map order, which would pass for the effect of a call.
	funcs := template.FuncMap{"keys": listSortedKeys, "values": listValuesByKey}
	for name, generate := range sprigDerivable {
		funcs[name] = replaceSprig(e, Function{Name: name, IsDerivable: true}, generate)
	}
	for name, generate := range sprigPlaceholders {
		funcs[name] = replaceSprig(e, Function{Name: name}, generate)
	}
	now := funcs["now"].(func() time.Time)
	for name, index := range sprigDateArguments {
		original := reflect.ValueOf(sprigOriginals()[name])
		funcs[name] = reflect.MakeFunc(original.Type(), func(in []reflect.Value) []reflect.Value {
			switch in[index].Interface().(type) {
			case time.Time, *time.Time, int, int32, int64:
			default:
				in[index] = reflect.ValueOf(now())
			}
			return original.Call(in)
		}).Interface()
	}
	funcs["ago"] = func(date any) string {
		switch date := date.(type) {
		case time.Time:
			return now().Sub(date).Round(time.Second).String()
		case int, int64:
			return now().Sub(time.Unix(reflect.ValueOf(date).Int(), 0)).Round(time.Second).String()
		}
		return "0s"
	}
	funcs["durationRound"] = func(duration any) string {
		if date, isTime := duration.(time.Time); isTime {
			duration = int64(now().Sub(date))
		}
		return sprigOriginals()["durationRound"].(func(any) string)(duration)
	}
	return funcs
}

// replaceSprig keeps the original's signature, which may have sprig's unexported certificate type.
func replaceSprig(e *Execution, function Function, generate generateFunc) any {
	original := reflect.ValueOf(sprigOriginals()[function.Name])
	signature := original.Type()
	return reflect.MakeFunc(signature, func(in []reflect.Value) []reflect.Value {
		arguments := make([]any, len(in))
		for i, value := range in {
			arguments[i] = value.Interface()
		}
		var out []reflect.Value
		result, err := Call(e, function, arguments,
			func() (any, error) { out = original.Call(in); return nil, nil },
			func(s *Stream) (any, error) { return generate(s, arguments) })
		if out != nil {
			return out
		}
		out = []reflect.Value{reflect.ValueOf(result).Convert(signature.Out(0)), reflect.ValueOf(&err).Elem()}
		return out[:signature.NumOut()]
	}).Interface()
}

func listSortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func listValuesByKey(dict map[string]any) []any {
	values := []any{}
	for _, key := range listSortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

func generateText(alphabet string) generateFunc {
	return func(s *Stream, a []any) (any, error) { return s.Text(a[0].(int), alphabet), nil }
}

func generateHtpasswd(s *Stream, a []any) (any, error) {
	username := a[0].(string)
	if strings.Contains(username, ":") {
		return "invalid username: " + username, nil
	}
	return username + ":" + s.Bcrypt(10), nil
}

func generateCiphertext(s *Stream, a []any) (any, error) {
	encoded, err := sprigOriginals()["encryptAES"].(func(string, string) (string, error))(a[0].(string), a[1].(string))
	if err != nil {
		return "", err
	}
	key := make([]byte, 32)
	copy(key, a[0].(string))
	ciphertext, _ := base64.StdEncoding.DecodeString(encoded) // sprig has just encoded it
	ciphertext, err = s.ReplaceIV(key, ciphertext)
	return base64.StdEncoding.EncodeToString(ciphertext), err
}

func generatePrivateKey(s *Stream, a []any) (any, error) {
	switch keyType := a[0].(string); keyType {
	case "", "rsa", "dsa":
		return s.RSAKey(), nil
	case "ecdsa":
		return s.ECDSAKey(elliptic.P256())
	case "ed25519":
		_, encoded := s.makeEd25519Key()
		return encoded, nil
	default:
		return "Unknown type " + keyType, nil
	}
}

// certificate converts to sprig's type.
type certificate struct{ Cert, Key string }

// generateCA takes a common name and a validity in days.
func generateCA(s *Stream, a []any) (any, error) {
	return s.selfSign(&x509.Certificate{IsCA: true}, a[0].(string), a[1].(int))
}

// generateCertificate takes a common name, IP addresses, DNS names and a validity in days.
func generateCertificate(s *Stream, a []any) (any, error) {
	template := &x509.Certificate{}
	for _, item := range a[1].([]any) {
		text, _ := item.(string)
		address := net.ParseIP(text)
		if address == nil {
			return certificate{}, fmt.Errorf("error parsing ip: %v", item)
		}
		template.IPAddresses = append(template.IPAddresses, address)
	}
	for _, item := range a[2].([]any) {
		name, isString := item.(string)
		if !isString {
			return certificate{}, fmt.Errorf("error processing alternate dns name: %v is not a string", item)
		}
		template.DNSNames = append(template.DNSNames, name)
	}
	return s.selfSign(template, a[0].(string), a[3].(int))
}

// withGivenKey is for a function whose last argument is the PEM key to return.
func withGivenKey(generate generateFunc) generateFunc {
	return func(s *Stream, a []any) (any, error) {
		key := a[len(a)-1].(string)
		if block, _ := pem.Decode([]byte(key)); block == nil {
			return certificate{}, errors.New("parsing private key: no PEM data in input")
		}
		result, err := generate(s, a)
		return certificate{Cert: result.(certificate).Cert, Key: key}, err
	}
}

// selfSign uses Ed25519, whose keys are cheap and whose signatures are deterministic.
func (s *Stream) selfSign(template *x509.Certificate, commonName string, validDays int) (certificate, error) {
	key, encodedKey := s.makeEd25519Key()
	template.Subject, template.BasicConstraintsValid = pkix.Name{CommonName: commonName}, true
	template.SerialNumber = big.NewInt(1<<62 | s.Choose(1<<62))
	template.NotBefore, template.NotAfter = s.date, s.date.AddDate(0, 0, validDays)
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	return certificate{Cert: encodePEM("CERTIFICATE", der), Key: encodedKey}, err
}
