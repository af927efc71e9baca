; Lists every way to place eight queens.
; prints: 92
; prints: (3 1 6 2 5 7 4 0)

(define (safe? column placed)
  (let loop ((others placed) (distance 1))
    (or (null? others)
        (let ((gap (- (car others) column)))
          (and (not (or (= gap 0) (= gap distance) (= gap (- distance))))
               (loop (cdr others) (+ distance 1)))))))

(define (solutions size rows)
  (define (extend placed)
    (map (lambda (column) (cons column placed))
         (filter (lambda (column) (safe? column placed)) (iota size))))
  (if (= rows 0)
      '(())
      (fold append '() (reverse (map extend (solutions size (- rows 1)))))))

(define all (solutions 8 8))
(print (length all))
(print (car all))
