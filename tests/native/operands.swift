// A real Swift frame, with an instance held in each way that people hold one. It prints the right answers.
protocol Speaker {}
protocol Delegate: AnyObject {}
final class View: Speaker, Delegate { var tag = 1 }
struct Point: Speaker { var x = 0x1234 }
struct Cell { var view: View; var row = 3 }
enum Choice { case first(View), second(View) }

@inline(never) func keep<T>(_ value: T) {}
func address(_ object: AnyObject) -> Int { Int(bitPattern: ObjectIdentifier(object)) }

class Base { var inherited: View? }

final class Controller: Base {
  weak var outlet: View!
  weak var weakView: View?
  weak var delegate: Delegate?
  weak var parent: Controller?
  weak var gone: Controller?
  weak var goneDelegate: Delegate?
  weak var neverSet: View?
  unowned let owner: View
  var strongOutlet: View!

  init(_ view: View) {
    owner = view
    super.init()
    (outlet, weakView, delegate, parent, strongOutlet, inherited) = (view, view, view, self, view, view)
  }

  func run() {
    let closure = { [weak self] in
      let view = self!.owner
      let (object, any, speaker, delegate): (AnyObject, Any, Speaker, Delegate) = (view, view, view, view)
      let (maybeAny, maybeObject, maybeDelegate): (Any?, AnyObject?, Delegate?) = (view, view, view)
      let (none, noAny): (View?, Any?) = (nil, nil)
      let (number, point, boxed): (Any, Speaker, Any) = (42, Point(), Cell(view: view))
      let (cell, views, choice, text, integer) = (Cell(view: view), [view], Choice.second(view), "text", address(view))
      let maybeInteger: Int? = nil
      let pointer = Unmanaged.passUnretained(view).toOpaque()
      print("addresses", address(self!), address(view))
      keep((object, any, speaker, delegate, maybeAny, maybeObject, maybeDelegate, none, noAny))  // Stop here.
      keep((number, point, boxed, cell, views, choice, text, integer, maybeInteger, pointer))
    }
    closure()
  }
}

let view = View()
let controller = Controller(view)
func leaveDeadReferences() {
  let (other, otherView) = (Controller(view), View())
  (controller.gone, controller.goneDelegate) = (other, otherView)
  keep((other, otherView))
}
leaveDeadReferences()
controller.run()
