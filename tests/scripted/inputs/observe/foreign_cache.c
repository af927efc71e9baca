char *foreign_cache;

void set_foreign_cache(char *text) { foreign_cache = text; }
char *get_foreign_cache(void) { return foreign_cache; }
