// Package random replaces the random, key, certificate and time functions of
// Go templates, for Helm and for gomplate.
//
// A template function cannot see its call site, and neither a line number nor
// the order of calls survives an edit. So a call is identified by the field that
// its result reaches. [Run] finds that field by executing the templates again
// with other results, and then executes them once more with the final values.
// Templates that call no such function are executed once.
//
// # Stored format
//
// A string that reaches a Secret is a live password, so no release may change
// it. testdata/vectors.json freezes this format, version 1:
//
//  1. Target. Of the Secret entries that a call reaches, take the first by
//     namespace, name, key and label. The namespace is empty if it is the
//     release's. The label is the name before the result on its line, as in
//     `name: value`, `"name":"value"` or `name=value` (see labelPattern), or empty.
//  2. Seed. Derive, as package derive does, the expression [a-zA-Z0-9]{43} for
//     the name "Secret NAME, key KEY", or "Secret NAMESPACE/NAME, key KEY". In a
//     templated input of another engine, the name is "value PATH", where PATH
//     has a slash before each map key, and before each list item's name or *.
//  3. Ordinal. Count the earlier calls with the same target, function and
//     arguments. A call that reaches no field, or only checksum annotations, is
//     counted with the target of the call before it.
//  4. Stream. SHAKE256 of these fields, each as its length in bytes (4 bytes,
//     big-endian) and then its bytes: "1", the seed, the label, the function's
//     name, the ordinal in decimal, and each argument as fmt.Sprint prints it.
//  5. Value. To choose one of n, take the stream's next 8 bytes as a big-endian
//     number, modulo n. A string chooses each character from its alphabet, sorted
//     by code point, and a byte is one of 256. The methods of [Stream] define the rest.
package random
