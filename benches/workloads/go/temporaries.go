package main

const keptOneIn, keptVectors = 1024, 64

type vector struct{ x, y, z int }
type box struct{ value int }
type numberRange struct{ next, end int }

func (a *vector) add(b *vector) *vector { return &vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a *vector) scale(by int) *vector  { return &vector{a.x * by, a.y * by, a.z * by} }
func (a *vector) dot(b *vector) int     { return a.x*b.x + a.y*b.y + a.z*b.z }

func (items *numberRange) take() *box {
	if items.next == items.end {
		return nil
	}
	items.next++
	return &box{items.next - 1}
}

func along(direction *vector) func(int) int {
	return func(by int) int { return direction.dot(direction.scale(by)) }
}

func temporaries(steps int) int {
	random, checksum := generator(1), 0
	kept := make([]*vector, keptVectors)
	position := &vector{}
	for step := 0; step < steps; step++ {
		bits := random.below(1 << 12)
		push := &vector{bits & 15, bits >> 4 & 15, bits >> 8}
		velocity := push.scale(3).add(&vector{1, 2, 3})
		position = position.add(velocity)
		if step%keptOneIn == 0 {
			kept[step/keptOneIn%keptVectors] = velocity
		}
		measure := along(push)
		items := &numberRange{0, 2 + step>>10&1}
		for item := items.take(); item != nil; item = items.take() {
			checksum = mix(checksum, measure(item.value))
		}
	}
	for i := 0; i < keptVectors && kept[i] != nil; i++ {
		checksum = mix(checksum, kept[i].dot(position))
	}
	return checksum
}
