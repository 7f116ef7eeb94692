//! What a piece of code does, as far as that decides whether it can move into a closure.

use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, Ident};

#[derive(Default)]
pub struct Survey {
    /// The number of expressions, but for those that are in a part already.
    pub size: usize,
    /// Whether a closure might change its meaning: it may jump out, hide such a jump in a macro,
    /// or use a pointer to a variable that a part copies.
    pub must_stay: bool,
    /// Whether it assigns to a variable.
    pub assigns: bool,
}

impl Survey {
    /// The syntax tree is not changed. It is `&mut` so that `syn` need build only one visitor.
    pub fn of(expression: &mut Expr) -> Self {
        let mut survey = Self::default();
        survey.visit_expr_mut(expression);
        survey
    }
}

/// The variable that `expression` assigns to, and the value on its right.
pub fn assignment(expression: &mut Expr) -> Option<(Ident, &mut Expr)> {
    use BinOp::{AddAssign, DivAssign, MulAssign, SubAssign};
    let (left, right) = match expression {
        Expr::Assign(it) => (&it.left, &mut it.right),
        Expr::Binary(it)
            if matches!(it.op, AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_)) =>
        {
            (&it.left, &mut it.right)
        }
        _ => return None,
    };
    let Expr::Path(path) = &**left else { return None };
    Some((path.path.get_ident()?.clone(), right))
}

impl VisitMut for Survey {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        self.size += 1;
        self.assigns |=
            matches!(expression, Expr::Assign(it) if !matches!(*it.left, Expr::Index(_)));
        match expression {
            Expr::Return(_)
            | Expr::Try(_)
            | Expr::Break(_)
            | Expr::Continue(_)
            | Expr::Unsafe(_) => {
                self.must_stay = true;
            }
            Expr::Call(call) if matches!(&*call.func, Expr::Path(it) if is_part(&it.path)) => {}
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_macro_mut(&mut self, _: &mut syn::Macro) {
        self.must_stay = true;
    }
}

fn is_part(path: &syn::Path) -> bool {
    path.segments.len() == 3
        && path.segments[1].ident == "__private"
        && path.segments[2].ident == "part"
}
