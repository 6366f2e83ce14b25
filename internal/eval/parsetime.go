package eval

// A moment is a date and a time as they were written, with or without an offset.
type moment struct {
	days, nanos, offset int64
	local               bool
}

// parseMoment reads 2006-01-02, then perhaps a space or a T and a time of day, and then perhaps Z or an offset.
func parseMoment(text []byte) (m moment, ok bool) {
	r := reader{text: text}
	d := date{year: r.sign() * r.number(4, 12, 300e9)}
	r.bad = r.bad || !r.skip('-')
	d.month = r.number(1, 2, 12)
	r.bad = r.bad || !r.skip('-')
	d.day = r.number(1, 2, 31)
	if m.days, m.local = d.days(), true; d.month == 0 || d.day == 0 || d.day > 28 && civil(m.days) != d {
		return m, false
	}
	if !r.skip(' ') && !r.skip('T') {
		return m, r.done()
	}
	m.nanos = r.timeOfDay()
	if m.local = len(r.text) == 0; !m.local && !r.skip('Z') {
		r.bad = r.bad || r.text[0] != '+' && r.text[0] != '-'
		sign, seconds := r.sign(), 3600*r.number(2, 2, 23)
		for unit := int64(60); unit > 0 && len(r.text) > 0; unit /= 60 {
			r.skip(':')
			seconds += unit * r.number(2, 2, 59)
		}
		m.offset = sign * seconds
	}
	return m, r.done()
}

// unix returns the Unix time of a moment, which is in a clock's zone if it has no offset.
func (m moment) unix(k *clock) int64 {
	local := m.days*daySeconds + m.nanos/second
	if m.local {
		m.offset, _ = k.resolve(local)
	}
	return local - m.offset
}

// timeOfDay takes 15:04, perhaps with seconds and their fraction.
func (r *reader) timeOfDay() (nanos int64) {
	nanos = hour * r.number(1, 2, 23)
	r.bad = r.bad || !r.skip(':')
	if nanos += minute * r.number(2, 2, 59); !r.skip(':') {
		return nanos
	}
	if nanos += second * r.number(2, 2, 59); !r.skip('.') {
		return nanos
	}
	before := len(r.text)
	fraction := r.number(1, 9, second)
	nanos += fraction * int64(powersOfTen[9-before+len(r.text)].Lo)
	r.digits()
	return nanos
}

func parseTimeOfDay(text []byte) (nanos int64, ok bool) {
	r := reader{text: text}
	nanos = r.timeOfDay()
	return nanos, r.done()
}
