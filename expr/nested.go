package expr

// Field is a field of a struct.
func (e Expr) Field(name string) Expr { return call("field", e, name) }

// Element is an element of a list, counted from 1 at the start or from -1 at the end. It is NULL if there is none.
func (e Expr) Element(position any) Expr { return call("element", e, position) }

// MapValue is the value of the first entry of a map that has the key, or NULL.
func (e Expr) MapValue(key any) Expr { return call("map_value", e, key) }
