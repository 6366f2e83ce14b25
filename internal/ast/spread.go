package ast

import "reflect"

// Spread replaces each slice among the values, except a []byte, by its elements.
func Spread(values []any) []any {
	spread := make([]any, 0, len(values))
	for _, value := range values {
		list := reflect.ValueOf(value)
		if list.Kind() != reflect.Slice || list.Type().Elem().Kind() == reflect.Uint8 {
			spread = append(spread, value)
			continue
		}
		for i := range list.Len() {
			spread = append(spread, list.Index(i).Interface())
		}
	}
	return spread
}
