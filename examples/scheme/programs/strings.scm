; Strings and vectors: factorials in decimal digits, and Pascal's triangle.
; prints: 30! = 265252859812191058636308480000000
; prints: #(1 10 45 120 210 252 210 120 45 10 1)
; prints: (-4611686018427387904 naïve "quoted" . #f)

(define (multiply digits factor)
  (let loop ((i (- (string-length digits) 1)) (carry 0) (result ""))
    (if (< i 0)
        (if (zero? carry) result (string-append (number->string carry) result))
        (let ((sum (+ carry (* factor (- (string-ref digits i) 48)))))
          (loop (- i 1) (quotient sum 10) (string-append (number->string (remainder sum 10)) result))))))

(print (string-append "30! = " (fold (lambda (n digits) (multiply digits (+ n 1))) "1" (iota 30))))

(define (next-row ignored row)
  (let ((next (make-vector (+ (vector-length row) 1) 1)))
    (repeat (- (vector-length row) 1)
            (lambda (i) (vector-set! next (+ i 1) (+ (vector-ref row i) (vector-ref row (+ i 1))))))
    next))

(print (fold next-row (vector 1) (iota 10)))
(print (append '(-4611686018427387904 naïve "\"quoted\"") #f))
