package eval

// A moment is a date and a time as they were written, with or without an offset.
type moment struct {
	days, nanos, offset int64
	local               bool
}

// parseMoment reads 2006-01-02, then perhaps a space or a T and a time of day, and then perhaps Z or an offset.
func parseMoment(text []byte) (m moment, ok bool) {
	r := reader{text: text}
	d := r.date()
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

// date takes 2006-01-02. The year may have a sign and more digits, and the others fewer.
func (r *reader) date() (d date) {
	if t := r.text; len(t) >= 10 && t[4] == '-' && t[7] == '-' {
		if d = (date{100*pair(t) + pair(t[2:]), pair(t[5:]), pair(t[8:])}); d.year <= 9999 && d.month <= 12 && d.day <= 31 {
			r.text = t[10:]
			return d
		}
	}
	d.year = r.sign() * r.number(4, 12, 300e9)
	r.bad = r.bad || !r.skip('-')
	d.month = r.number(1, 2, 12)
	r.bad = r.bad || !r.skip('-')
	d.day = r.number(1, 2, 31)
	return d
}

// pair returns the value of two digits, or one that is too high for anything.
func pair(text []byte) int64 {
	tens, ones := text[0]-'0', text[1]-'0'
	if tens > 9 || ones > 9 {
		return 1 << 20
	}
	return int64(10*tens + ones)
}

// timeOfDay takes 15:04, perhaps with seconds and their fraction.
func (r *reader) timeOfDay() (nanos int64) {
	nanos = hour * r.number(1, 2, 23)
	if nanos += minute * r.sixtieths(); len(r.text) == 0 || r.text[0] != ':' {
		return nanos
	}
	if nanos += second * r.sixtieths(); !r.skip('.') {
		return nanos
	}
	before := len(r.text)
	fraction := r.number(1, 9, second)
	nanos += fraction * int64(powersOfTen[9-before+len(r.text)].Lo)
	r.digits()
	return nanos
}

// sixtieths takes a colon and two digits.
func (r *reader) sixtieths() int64 {
	t := r.text
	if len(t) < 3 || t[0] != ':' || pair(t[1:]) > 59 {
		r.bad = true
		return 0
	}
	r.text = t[3:]
	return pair(t[1:])
}

func parseTimeOfDay(text []byte) (nanos int64, ok bool) {
	r := reader{text: text}
	nanos = r.timeOfDay()
	return nanos, r.done()
}
