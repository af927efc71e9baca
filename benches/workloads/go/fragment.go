package main

const phases = 12

func pickLength(random *generator, phase int) int {
	if random.below(2048) == 0 {
		return 8192 + random.below(57344)
	}
	shortest := 16 << (2 * (phase % 3))
	return shortest + random.below(3*shortest)
}

func fragment(slotCount, stepsPerPhase int) int {
	checksum, random := 0, generator(1)
	slots := make([][]byte, slotCount)
	for phase := 0; phase < phases; phase++ {
		for step := 0; step < stepsPerPhase; step++ {
			slot := random.below(1 + random.below(slotCount))
			if slots[slot] != nil {
				checksum = mix(checksum, textStamp(slots[slot]))
			}
			slots[slot] = stampedText(pickLength(&random, phase), step)
		}
	}
	return checksum
}
