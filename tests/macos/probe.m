// Writes what the runtime's own API says about some objects, one JSON line each, then stops.
#import <Foundation/Foundation.h>
#import <objc/runtime.h>

@interface Father : NSObject
@end
@implementation Father
- (void)speak {
}
@end

@interface Son : Father
@end
@implementation Son
@end

static void record(FILE *file, id object, SEL selector) {
  Class cls = object_getClass(object);
  IMP imp = class_getMethodImplementation(cls, selector);
  fprintf(file, "{\"object\": \"%p\", \"class\": \"%s\", \"class_address\": \"%p\", \"selector\": \"%s\", \"imp\": \"%p\"}\n",
          object, class_getName(cls), cls, sel_getName(selector), imp);
}

__attribute__((noinline)) void stop_here(void) { __asm__ volatile(""); }

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
  if (file == NULL) return 2;
  record(file, [Son new], @selector(speak));
  record(file, [Son class], @selector(new));
  record(file, [NSObject new], @selector(description));
  record(file, [NSNumber numberWithInt:42], @selector(intValue));
  record(file, [[NSString alloc] initWithUTF8String:"abc"], @selector(length));
  record(file, [[NSMutableArray alloc] init], @selector(count));
  fclose(file);
  stop_here();
  return 0;
}
