package main

type list struct {
	head int
	tail *list
}

func (l *list) checksum(checksum int) int {
	for ; l != nil; l = l.tail {
		checksum = mix(checksum, l.head)
	}
	return checksum
}

func (l *list) reverseOnto(rest *list) *list {
	for ; l != nil; l = l.tail {
		rest = &list{l.head, rest}
	}
	return rest
}

func upTo(length int) (numbers *list) {
	for ; length > 0; length-- {
		numbers = &list{length, numbers}
	}
	return numbers
}

func (l *list) scale(factor int) *list {
	var reversed *list
	for ; l != nil; l = l.tail {
		reversed = &list{l.head*factor + 1, reversed}
	}
	return reversed.reverseOnto(nil)
}

func (l *list) withoutMultiplesOfFour() *list {
	var reversed *list
	for ; l != nil; l = l.tail {
		if l.head&3 != 0 {
			reversed = &list{l.head, reversed}
		}
	}
	return reversed.reverseOnto(nil)
}

func (l *list) append(back *list) *list { return l.reverseOnto(nil).reverseOnto(back) }

func lists(maxLength, rounds int) int {
	checksum, random := 0, generator(1)
	var kept [32]*list
	for round := 0; round < rounds; round++ {
		numbers := upTo(1 + random.below(maxLength))
		result := numbers.scale(round).withoutMultiplesOfFour().append(numbers)
		checksum = kept[round%len(kept)].checksum(checksum)
		kept[round%len(kept)] = result
	}
	return checksum
}
