char *foreign_cache;

void set_foreign_cache(char *text) { foreign_cache = text; }
