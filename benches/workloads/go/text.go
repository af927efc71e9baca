package main

func stampedText(length, stamp int) []byte {
	text := make([]byte, length)
	for i := 0; i < length; i += 64 {
		text[i] = byte(stamp)
	}
	text[length-1] = byte(stamp)
	return text
}

func textStamp(text []byte) int {
	if text == nil {
		return 0
	}
	return len(text) + int(text[0]) + int(text[len(text)-1])
}
