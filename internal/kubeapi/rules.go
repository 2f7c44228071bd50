package kubeapi

// Rule is a reason for problems. Users silence rules by ID, so an ID never changes.
type Rule struct {
	ID          string
	Description string
}

// The IDs of [Rules].
const (
	UnservedAPI      = "unserved-api"
	UnknownField     = "unknown-field"
	MissingField     = "missing-field"
	WrongType        = "wrong-type"
	InvalidQuantity  = "invalid-quantity"
	InvalidBase64    = "invalid-base64"
	InvalidName      = "invalid-name"
	InvalidLabel     = "invalid-label"
	InvalidValue     = "invalid-value"
	DuplicateEntry   = "duplicate-entry"
	SelectorMismatch = "selector-mismatch"
	InvalidCRD       = "invalid-crd"
	ImmutableField   = "immutable-field"
)

// Rules lists every rule, each with a description of one line.
func Rules() []Rule {
	return []Rule{
		{UnservedAPI, "The cluster does not serve this kind at this API version."},
		{UnknownField, "The kind has no such field, or not in the cluster's Kubernetes version."},
		{MissingField, "A required field is missing or empty."},
		{WrongType, "A value has the wrong type, such as a string in place of a number."},
		{InvalidQuantity, "A quantity such as 500m or 2Gi is malformed or negative, or a request is above its limit."},
		{InvalidBase64, "A field that holds bytes, such as a Secret's data, is not base64."},
		{InvalidName, "The name of an object, or of a part such as a container, port or key, is not allowed."},
		{InvalidLabel, "A label, a selector or an annotation's key is not allowed."},
		{InvalidValue, "A value breaks a rule of its field: allowed values, bounds, length, pattern or format."},
		{DuplicateEntry, "A list holds two entries with the same name or key."},
		{SelectorMismatch, "A workload's selector does not match the labels of its pod template."},
		{InvalidCRD, "A CustomResourceDefinition has a name, versions or a schema that the API server refuses."},
		{ImmutableField, "A change edits a field that cannot change once the object exists."},
	}
}
