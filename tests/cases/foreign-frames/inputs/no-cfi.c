long without_cfi(long (*callback)(long)) { return callback(3) + 1; }
